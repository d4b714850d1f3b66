import { randomId } from '../../common/hash.ts';
import type { Model } from '../models.ts';
import { streamReply } from './reply.ts';
import { servedContext } from './servers.ts';

/** Asks a model for one tool call, and says how it went. */
export async function tryModel(model: Model, signal: AbortSignal) {
  const path = `notes-${randomId(2)}.txt`;
  const started = performance.now();
  const { calls, inText } = await streamReply(model, {
    prompt: [
      { role: 'user', content: [{ type: 'text', text: `Use the read tool to read the file ${path}` }] },
    ],
    tools: [
      {
        type: 'function',
        name: 'read',
        description: 'Read a file',
        inputSchema: { type: 'object', properties: { path: { type: 'string' } }, required: ['path'] },
      },
    ],
    signal,
    onPiece() {},
  });
  const called = calls.some(({ name, input }) => name === 'read' && JSON.stringify(input)?.includes(path));
  return {
    tools: called ? (inText ? 'in-text' : 'yes') : 'no',
    ms: Math.round(performance.now() - started),
    context: (await servedContext(model, signal)) ?? null,
  } as const;
}
