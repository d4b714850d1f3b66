import { setTimeout as delay, setImmediate as nextTurn } from 'node:timers/promises';
import {
  type AgentApp,
  type ClientConnection,
  type ContentBlock,
  client,
  PROTOCOL_VERSION,
  RequestError,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
  type SessionUpdate,
  type StopReason,
  type Stream,
} from '@agentclientprotocol/sdk';
import { z } from 'zod';
import { clip } from '../common/clip.ts';
import { BerthError, PROBLEM_CODES } from '../common/errors.ts';
import { WORKSPACE } from '../protocol/layout.ts';

const START_SECONDS = 120;
/** An agent that has not ended its turn this soon after Stop is ended itself. */
const STOP_GRACE_MS = 1000;
const MAX_ERROR_CHARS = 2000;

const boundedProblemSchema = z.object({
  code: z.enum(PROBLEM_CODES),
  message: z.string().max(MAX_ERROR_CHARS),
  fix: z.string().max(MAX_ERROR_CHARS).optional(),
  detail: z
    .string()
    .max(8 * MAX_ERROR_CHARS)
    .optional(),
});

export interface Listener {
  update(update: SessionUpdate): void;
  permit(request: RequestPermissionRequest): Promise<RequestPermissionResponse>;
}

/** Berth as the ACP client of one agent, built in or not, with one ACP session. */
export class Connection {
  takesImages = false;
  /** It has had a prompt, so it knows the conversation. */
  used = false;
  readonly #link: ClientConnection;
  #sessionId = '';
  #listener: Listener | undefined;

  constructor(
    private readonly name: string,
    private readonly target: { app: AgentApp } | { stream: Stream; ended: Promise<unknown> },
  ) {
    const app = client({ name: 'berth' })
      .onNotification('session/update', ({ params }) => {
        if (params.sessionId === this.#sessionId) this.#listener?.update(params.update);
      })
      .onRequest(
        'session/request_permission',
        ({ params }) => this.#listener?.permit(params) ?? { outcome: { outcome: 'cancelled' } },
      );
    this.#link = 'app' in target ? app.connect(target.app) : app.connect(target.stream);
  }

  /** Aborts when the connection has closed, from either side. */
  get closed(): AbortSignal {
    return this.#link.signal;
  }

  close(): void {
    this.#link.close();
  }

  async start(signal: AbortSignal): Promise<void> {
    const late = AbortSignal.timeout(START_SECONDS * 1000);
    using _ = onAbort(AbortSignal.any([signal, late]), () => this.close());
    try {
      const { agent } = this.#link;
      const hello = await agent.request('initialize', {
        protocolVersion: PROTOCOL_VERSION,
        clientCapabilities: { session: { notices: {}, compaction: {} } },
      });
      if (hello.protocolVersion !== PROTOCOL_VERSION)
        throw new BerthError(
          'failed',
          `${this.name} speaks another version of ACP than Berth, which has ${PROTOCOL_VERSION}.`,
        );
      this.takesImages = hello.agentCapabilities?.promptCapabilities?.image === true;
      this.#sessionId = (await agent.request('session/new', { cwd: WORKSPACE, mcpServers: [] })).sessionId;
    } catch (error) {
      const reason = await this.#explain(error);
      this.close();
      if (!late.aborted) throw reason;
      throw new BerthError('failed', `${this.name} did not answer within ${START_SECONDS} s.`, {
        fix: 'Check in Settings that its command starts it in ACP mode.',
      });
    }
  }

  async prompt(prompt: ContentBlock[], listener: Listener, signal: AbortSignal): Promise<StopReason> {
    signal.throwIfAborted();
    const sessionId = this.#sessionId;
    let giveUp: NodeJS.Timeout | undefined;
    this.#listener = listener;
    this.used = true;
    const answered = this.#link.agent.request('session/prompt', { sessionId, prompt });
    using _ = onAbort(signal, () => {
      this.#link.agent.notify('session/cancel', { sessionId }).catch(() => {});
      giveUp = setTimeout(() => this.close(), STOP_GRACE_MS);
    });
    try {
      return (await answered).stopReason;
    } catch (error) {
      if (signal.aborted) return 'cancelled';
      throw await this.#explain(error);
    } finally {
      clearTimeout(giveUp);
      // Updates that came just before the answer are still on their way through the handlers.
      await nextTurn();
      this.#listener = undefined;
    }
  }

  async #explain(error: unknown): Promise<unknown> {
    if (!(error instanceof RequestError)) {
      const gone = this.closed.aborted && 'ended' in this.target ? this.target.ended : error;
      return Promise.race([gone, delay(STOP_GRACE_MS, error, { ref: false })]);
    }
    const { data: problem } = boundedProblemSchema.safeParse(error.data);
    if (problem) return new BerthError(problem.code, problem.message, problem);
    return new BerthError('failed', `${this.name} failed: ${clip(error.message, MAX_ERROR_CHARS)}`, {
      detail: error.data ? clip(JSON.stringify(error.data), MAX_ERROR_CHARS) : undefined,
    });
  }
}

function onAbort(signal: AbortSignal, listener: () => void): Disposable {
  if (signal.aborted) listener();
  signal.addEventListener('abort', listener);
  return { [Symbol.dispose]: () => signal.removeEventListener('abort', listener) };
}
