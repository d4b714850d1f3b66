import { Readable } from 'node:stream';
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { BerthError, messageOf } from '../../common/errors.ts';
import type { Model } from '../models.ts';
import { ask, parseJson, redact } from './http.ts';
import { type Call, type Piece, PlainText } from './plainText.ts';

type Options = Parameters<ReturnType<ReturnType<typeof createOpenAICompatible>['chatModel']>['doStream']>[0];
export type Prompt = Options['prompt'];
export type ToolDefinition = Extract<NonNullable<Options['tools']>[number], { type: 'function' }>;

/** Far above any model's limit, for one that never stops. */
const MAX_REPLY_CHARS = 2_000_000;

export interface Reply {
  calls: Call[];
  /** The model ran out of room before it had finished. */
  cutOff: boolean;
  /** The calls came in the text, not in the field for them. */
  inText: boolean;
}

interface Request {
  prompt: Prompt;
  tools: ToolDefinition[];
  signal: AbortSignal;
  onPiece(piece: Piece): unknown;
}

/** Streams one reply. Calls are given only once it has ended properly, and their JSON is never repaired. */
export async function streamReply(model: Model, { prompt, tools, signal, onPiece }: Request): Promise<Reply> {
  const done = new AbortController();
  const provider = createOpenAICompatible({
    name: 'berth',
    baseURL: model.url,
    async fetch(_url, init) {
      const request = { body: String(init?.body), signal: AbortSignal.any([signal, done.signal]) };
      return new Response(Readable.toWeb(await ask(model, 'chat/completions', request)) as ReadableStream);
    },
  });
  const plain = new PlainText();
  const calls: Call[] = [];
  let [cutOff, size] = [false, 0];
  try {
    const { stream } = await provider.chatModel(model.model).doStream({ prompt, tools });
    for await (const part of stream) {
      if ('delta' in part && (size += part.delta.length) > MAX_REPLY_CHARS)
        throw new BerthError('too-large', 'The model did not stop writing, so Berth ended its reply.');
      if (part.type === 'text-delta') for (const piece of plain.push(part.delta)) await onPiece(piece);
      else if (part.type === 'reasoning-delta') await onPiece({ kind: 'thought', text: part.delta });
      else if (part.type === 'tool-call')
        calls.push({ name: part.toolName, input: parseJson(part.input || '{}') });
      else if (part.type === 'finish') cutOff = part.finishReason.unified === 'length';
      else if (part.type === 'error') throw part.error;
    }
  } catch (error) {
    signal.throwIfAborted();
    for (let cause = error; cause instanceof Error; cause = cause.cause)
      if (cause instanceof BerthError) throw cause;
    const said = (error as { message?: unknown } | null)?.message;
    throw new BerthError('failed', 'The model server broke off its reply.', {
      fix: 'Check that it still runs and has enough memory, then retry.',
      detail: redact(typeof said === 'string' ? said : messageOf(error), model).slice(0, 2000),
    });
  } finally {
    done.abort();
  }
  const rest = plain.end(tools.map(({ name }) => name));
  for (const piece of rest.pieces) await onPiece(piece);
  const inText = calls.length === 0 && rest.calls.length > 0;
  return { calls: inText ? rest.calls : calls, cutOff, inText };
}
