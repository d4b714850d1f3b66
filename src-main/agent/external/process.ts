import { Readable, Writable } from 'node:stream';
import { ndJsonStream } from '@agentclientprotocol/sdk';
import { BerthError } from '../../common/errors.ts';
import { OutputTail } from '../../common/outputTail.ts';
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
  const env = model ? modelVariables(agent, model, handle.env()) : {};
  const { stdin, stdout, stderr, exited } = handle.spawn(
    { argv: ['sh', '-c', agent.command], env },
    { signal },
  );
  const errors = new OutputTail(KEPT_ERROR_CHARS);
  const allErrors = stderr.forEach((chunk) => void errors.add(chunk));
  const ended = exited
    .then(async (code) => {
      await allErrors;
      const detail = errors.text.trim() || undefined;
      if (code !== NOT_FOUND)
        return new BerthError('failed', `${agent.name} ended with exit code ${code}.`, { detail });
      return new BerthError('setup', `${agent.name} is not installed in this sandbox.`, {
        fix: `Add ${agent.install ? `\`${agent.install}\`` : 'its installation'} to the session's setup, and rebuild.`,
        detail,
      });
    })
    .catch((error: unknown) => error);
  return {
    ended,
    stream: ndJsonStream(Writable.toWeb(stdin), Readable.toWeb(stdout) as ReadableStream<Uint8Array>),
  };
}
