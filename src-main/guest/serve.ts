import type { ServerHttp2Stream } from 'node:http2';
import { BerthError, errnoOf, type Problem, problemOf } from '../common/errors.ts';
import { Channel, decodeJson, encodeFrame, encodeJson, readFrames } from '../protocol/frames.ts';
import type { OperationName } from '../protocol/operations.ts';
import type { Io } from './operation.ts';
import { HANDLERS } from './operations.ts';

const CANCELLED = new DOMException('The host gave up.', 'AbortError');

/** Runs one operation on one stream: input and body come in; messages, data and a result go out. */
export async function serveOperation(stream: ServerHttp2Stream, name: string): Promise<void> {
  if (stream.destroyed) return;
  const cancel = new AbortController();
  stream.on('close', () => cancel.abort(CANCELLED));
  stream.respond({ ':status': 200 });
  const send = (frame: Buffer) =>
    new Promise<void>((resolve) => stream.write(frame, () => resolve()) && resolve());
  const frames = readFrames(stream.iterator({ destroyOnReturn: false }));

  async function* body() {
    // A reset can look like a clean end, so a body counts as whole only with its closing frame.
    for await (const frame of frames) {
      if (frame.channel === Channel.result) return;
      yield frame.payload;
    }
    throw new BerthError('cancelled', 'The input was cut off.');
  }

  const io: Io<unknown> = {
    body: body(),
    write: (data, channel = Channel.data) => send(encodeFrame(channel, data)),
    emit: (message) => send(encodeJson(Channel.message, message)),
    signal: cancel.signal,
  };
  try {
    const handler = Object.hasOwn(HANDLERS, name) && HANDLERS[name as OperationName];
    const first = await frames.next();
    if (!handler || first.done) throw new Error(`The guest cannot do "${name}".`);
    stream.end(encodeJson(Channel.result, await handler(decodeJson(first.value) as never, io)));
  } catch (error) {
    stream.end(encodeJson(Channel.error, explain(error)));
  }
}

const BY_ERRNO: Record<string, Problem> = {
  ENOENT: { code: 'not-found', message: 'There is no such file or folder.' },
  ENOTDIR: { code: 'not-found', message: 'Part of that path is a file, not a folder.' },
  EISDIR: { code: 'invalid', message: 'That is a folder, not a file.' },
  ENAMETOOLONG: { code: 'invalid', message: 'That name is too long.' },
  ELOOP: { code: 'invalid', message: 'That link leads in a circle.' },
  EROFS: { code: 'failed', message: 'That is read-only in the sandbox.' },
  EACCES: { code: 'failed', message: 'The sandbox has no permission for that file.' },
};

const explain = (error: unknown): Problem => BY_ERRNO[errnoOf(error) ?? ''] ?? problemOf(error);
