import { PassThrough, Readable, Writable } from 'node:stream';
import { ndJsonStream } from '@agentclientprotocol/sdk';
import { BerthError } from '../../common/errors.ts';
import type { Handle } from '../../sandbox/handle.ts';
import { type AgentDefinition, PLACEHOLDER_KEY, type RelayedModel } from './presets.ts';

const KEPT_ERROR_CHARS = 4000;
const NOT_FOUND = 127;

function modelVariables(agent: AgentDefinition, model: RelayedModel, own: Record<string, string>) {
  // A session that has its own key or address means that provider.
  const usual = !own.OPENAI_API_KEY &&
    !own.OPENAI_BASE_URL && { OPENAI_BASE_URL: model.url, OPENAI_API_KEY: PLACEHOLDER_KEY };
  return { BERTH_MODEL_URL: model.url, BERTH_MODEL: model.model, ...usual, ...agent.env?.(model) };
}

/** Starts an agent in the sandbox. It stays between turns, and may be frozen with it. `ended` gives why it went. */
export function startProcess(
  handle: Handle,
  agent: AgentDefinition,
  model: RelayedModel | null,
  signal: AbortSignal,
) {
  const [input, output] = [new PassThrough(), new PassThrough()];
  let errors = '';
  const ended = handle
    .run(
      { argv: ['sh', '-c', agent.command], env: model ? modelVariables(agent, model, handle.env()) : {} },
      {
        body: input,
        background: true,
        signal,
        onOutput(chunk, stream) {
          if (stream === 'stdout') return new Promise((resolve) => output.write(chunk, resolve));
          errors = (errors + chunk.toString()).slice(-KEPT_ERROR_CHARS);
        },
      },
    )
    .then((code) => {
      const detail = errors.trim() || undefined;
      if (code !== NOT_FOUND)
        return new BerthError('failed', `${agent.name} ended with exit code ${code}.`, { detail });
      return new BerthError('setup', `${agent.name} is not installed in this sandbox.`, {
        fix: `Add ${agent.install ? `\`${agent.install}\`` : 'its installation'} to the session's setup, and rebuild.`,
        detail,
      });
    })
    .catch((error: unknown) => error)
    .finally(() => {
      output.end();
      input.end();
    });
  return {
    ended,
    stream: ndJsonStream(Writable.toWeb(input), Readable.toWeb(output) as ReadableStream<Uint8Array>),
  };
}
