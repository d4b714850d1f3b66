import { constants } from 'node:http2';
import { z } from 'zod';
import { BerthError, PROBLEM_CODES } from '../common/errors.ts';
import { Channel, decodeJson, encodeFrame, encodeJson, type Frame, readFrames } from '../protocol/frames.ts';
import type { OperationInput, OperationName, OperationResult } from '../protocol/operations.ts';
import { OPERATIONS } from '../protocol/operations.ts';
import { type Link, linkLost } from './link.ts';

export type Body = Uint8Array | AsyncIterable<Uint8Array>;

/** An operation that has not even been acknowledged by now prompts a check on the guest. */
const SLOW_MS = 2000;

const boundedProblemSchema = z.object({
  code: z.enum(PROBLEM_CODES),
  message: z.string().max(8000),
  fix: z.string().max(1000).optional(),
  detail: z.string().max(16_000).optional(),
});

export const invalidReply = () => new BerthError('failed', 'The sandbox sent a reply that makes no sense.');

/** Code in the sandbox can take the guest's place, so nothing that it sends is used unchecked. */
export function parseReply<Schema extends z.ZodType>(frame: Frame, schema: Schema): z.output<Schema> {
  try {
    return schema.parse(decodeJson(frame));
  } catch {
    throw invalidReply();
  }
}

/** Runs one operation and yields its frames, the result last. Leaving early cancels it. */
export async function* exchange(
  link: Link,
  op: string,
  input: unknown,
  body?: Body,
  signal?: AbortSignal,
): AsyncGenerator<Frame> {
  signal?.throwIfAborted();
  const stream = link.request(`/${op}`);
  const cancel = () => {
    stream.close(constants.NGHTTP2_CANCEL);
    stream.destroy();
  };
  const slow = setTimeout(() => link.probe(), SLOW_MS);
  stream.on('response', () => clearTimeout(slow));
  signal?.addEventListener('abort', cancel);

  const send = async () => {
    const [first, last] = [encodeJson(Channel.message, input), encodeJson(Channel.result, null)];
    // In one write where it can be, since each wakes the guest.
    if (!body || body instanceof Uint8Array)
      return void stream.end(
        Buffer.concat([first, ...(body ? [encodeFrame(Channel.data, body)] : []), last]),
      );
    stream.write(first);
    for await (const chunk of body) {
      if (!stream.writable) return;
      await new Promise((resolve) => stream.write(encodeFrame(Channel.data, chunk), resolve));
    }
    if (stream.writable) stream.end(last);
  };
  let unsent: unknown;
  send().catch((error) => {
    unsent = error;
    cancel();
  });

  try {
    for await (const frame of readFrames(stream.iterator({ destroyOnReturn: false }))) {
      if (frame.channel === Channel.error) {
        const { code, message, ...more } = parseReply(frame, boundedProblemSchema);
        throw new BerthError(code, message, more);
      }
      yield frame;
      if (frame.channel === Channel.result) return;
    }
    throw linkLost();
  } catch (error) {
    signal?.throwIfAborted();
    throw [unsent, error].find((each) => each instanceof BerthError) ?? linkLost();
  } finally {
    clearTimeout(slow);
    signal?.removeEventListener('abort', cancel);
    // Later, so that the result is on its way first. By then most streams have closed by themselves.
    setImmediate(cancel);
  }
}

/** An operation's result, checked against the table and against what was asked. */
export function parseResult<Name extends OperationName>(
  name: Name,
  input: OperationInput<Name>,
  frame: Frame,
): OperationResult<Name> {
  const { result: schema, onePer } = OPERATIONS[name];
  const result = parseReply(frame, schema);
  const lengthOf = (list: unknown) => (list as unknown[]).length;
  if (onePer && lengthOf(result) !== lengthOf((input as Record<string, unknown>)[onePer]))
    throw invalidReply();
  return result as OperationResult<Name>;
}
