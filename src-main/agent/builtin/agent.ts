import { agent, PROTOCOL_VERSION, RequestError } from '@agentclientprotocol/sdk';
import { problemOf } from '../../common/errors.ts';
import { AgentLoop, type Job } from './agentLoop.ts';

const INTERNAL_ERROR = -32603;

/** Berth's own agent, as an ACP agent that runs in this process. */
export function builtInAgent(job: Job) {
  let cancel = new AbortController();
  return agent({ name: 'berth' })
    .onRequest('initialize', () => ({
      protocolVersion: PROTOCOL_VERSION,
      agentCapabilities: { promptCapabilities: { image: true } },
    }))
    .onRequest('session/new', () => ({ sessionId: job.reach.id }))
    .onNotification('session/cancel', () => cancel.abort())
    .onRequest('session/prompt', async ({ params, client, signal }) => {
      cancel = new AbortController();
      try {
        return {
          stopReason: await new AgentLoop(job, client, AbortSignal.any([signal, cancel.signal])).run(
            params.prompt,
          ),
        };
      } catch (error) {
        const problem = problemOf(error);
        throw new RequestError(INTERNAL_ERROR, problem.message, problem);
      }
    });
}
