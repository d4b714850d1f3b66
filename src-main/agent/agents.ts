import type { Artifacts } from '../artifacts/artifacts.ts';
import type { Attachments } from '../chat/attachments.ts';
import type { Chat } from '../chat/chat.ts';
import { BerthError } from '../common/errors.ts';
import type { Events } from '../model/events.ts';
import { networkPolicy } from '../model/networkPolicy.ts';
import type { Sandboxes } from '../sandbox/sandboxes.ts';
import type { SessionStore } from '../store/sessions.ts';
import type { ToolNeeds } from './builtin/tools/tool.ts';
import type { Connection } from './connection.ts';
import { type AgentDefinition, BUILT_IN, type RelayedModel } from './external/presets.ts';
import { openRelay } from './external/relay.ts';
import { contextOf } from './model/servers.ts';
import { type Model, noModel } from './models.ts';
import type { TurnRecords } from './turnRecords.ts';

interface AgentProcess {
  /** What it was started with. */
  key: string;
  connection: Connection;
  /** What its relay leads to; `null` between turns. */
  target: { model: Model | null };
}

export interface TurnConnection extends Disposable {
  connection: Connection;
}

interface Needs {
  sandboxes: Sandboxes;
  sessions: SessionStore;
  events: Events;
  chat: Chat;
  artifacts: Artifacts;
  attachments: Attachments;
  records: TurnRecords;
  app: ToolNeeds['app'];
}

/** Connects turns to agents. One that runs in a sandbox stays there for the session's next turn. */
export class Agents {
  readonly #processes = new Map<string, AgentProcess>();
  readonly #seen = new Map<string, Map<string, string>>();

  constructor(private readonly needs: Needs) {
    const forget = (id: string) => {
      this.dismiss(id);
      this.#seen.delete(id);
    };
    needs.events.on('sandboxRemoved', forget);
    needs.chat.on('reset', forget);
    needs.events.on(
      'sandboxConfigured',
      (id) => needs.sessions.get(id).settings.network === 'none' && this.dismiss(id),
    );
  }

  /** Ends a session's agent process. The next one is told the conversation so far. */
  dismiss(id: string): void {
    this.#processes.get(id)?.connection.close();
    this.#processes.delete(id);
  }

  connect(
    id: string,
    agent: AgentDefinition,
    model: Model | null,
    signal: AbortSignal,
  ): Promise<TurnConnection> {
    return agent === BUILT_IN ? this.#builtIn(id, model, signal) : this.#external(id, agent, model, signal);
  }

  async #builtIn(id: string, model: Model | null, signal: AbortSignal): Promise<TurnConnection> {
    if (!model) throw noModel();
    this.dismiss(id);
    const [{ Connection }, { builtInAgent }] = await Promise.all([
      import('./connection.ts'),
      import('./builtin/agent.ts'),
    ]);
    const { sandboxes, sessions, chat, artifacts, attachments, records } = this.needs;
    const seen = this.#seen.get(id) ?? new Map<string, string>();
    this.#seen.set(id, seen);
    const reach = {
      id,
      handle: sandboxes.of(id).handle,
      app: this.needs.app,
      artifacts,
      attachments,
      records,
      seen,
    };
    const session = sessions.get(id);
    const app = builtInAgent({
      reach,
      chat,
      model,
      settings: { ...session.settings, network: networkPolicy(session).mode },
    });
    const connection = new Connection(BUILT_IN.name, { app });
    await connection.start(signal);
    return { connection, [Symbol.dispose]: () => connection.close() };
  }

  async #external(
    id: string,
    agent: AgentDefinition,
    wanted: Model | null,
    signal: AbortSignal,
  ): Promise<TurnConnection> {
    const { network, env } = this.needs.sessions.get(id).settings;
    if (agent.needsModel && network === 'none') {
      throw new BerthError(
        'conflict',
        `${agent.name} cannot reach the model while the network mode is "none".`,
        {
          fix: "Switch the session to offline, or use Berth's own agent.",
        },
      );
    }
    const model = network === 'none' ? null : wanted;
    const key = JSON.stringify([agent.command, model?.model, model?.context, env]);
    let running = this.#processes.get(id);
    if (running?.key !== key || running.connection.closed.aborted) {
      this.dismiss(id);
      running = { key, ...(await this.#start(id, agent, model, signal)) };
      this.#processes.set(id, running);
    }
    const { connection, target } = running;
    target.model = model;
    return { connection, [Symbol.dispose]: () => void (target.model = null) };
  }

  async #start(id: string, agent: AgentDefinition, model: Model | null, signal: AbortSignal) {
    const [{ Connection }, { startProcess }] = await Promise.all([
      import('./connection.ts'),
      import('./external/process.ts'),
    ]);
    const { handle } = this.needs.sandboxes.of(id);
    const life = new AbortController();
    const target = { model };
    try {
      const relayed: RelayedModel | null = model && {
        model: model.model,
        context: await contextOf(model, signal),
        url: await openRelay(handle, () => target.model, life.signal),
      };
      const connection = new Connection(agent.name, startProcess(handle, agent, relayed, life.signal));
      connection.closed.addEventListener('abort', () => life.abort());
      await connection.start(signal);
      return { connection, target };
    } catch (error) {
      life.abort();
      throw error;
    }
  }
}
