import { BerthError } from '../common/errors.ts';
import type { Connection } from './connection.ts';
import { type AgentDefinition, BUILT_IN, type RelayedModel } from './external/presets.ts';
import { openRelay } from './external/relay.ts';
import { contextOf } from './model/servers.ts';
import type { Parts } from './parts.ts';
import { networkOf } from './permissions.ts';
import type { Records } from './records.ts';
import { type Model, noModel } from './settings.ts';

interface Resident {
  /** What it was started with. */
  key: string;
  connection: Connection;
  /** What its relay leads to; `null` between turns. */
  target: { model: Model | null };
}

export interface Engaged extends Disposable {
  connection: Connection;
}

/** Connects turns to agents. One that runs in a sandbox stays there for the session's next turn. */
export class Agents {
  readonly #residents = new Map<string, Resident>();
  readonly #seen = new Map<string, Map<string, string>>();

  constructor(private readonly parts: Parts & { records: Records }) {
    const forget = (id: string) => {
      this.dismiss(id);
      this.#seen.delete(id);
    };
    parts.sandboxes.on('removed', forget);
    parts.chat.on('reset', forget);
    parts.sandboxes.on(
      'configured',
      (id) => parts.sessions.get(id).settings.network === 'none' && this.dismiss(id),
    );
  }

  /** Ends a session's agent process. The next one is told the conversation so far. */
  dismiss(id: string): void {
    this.#residents.get(id)?.connection.close();
    this.#residents.delete(id);
  }

  engage(id: string, agent: AgentDefinition, model: Model | null, signal: AbortSignal): Promise<Engaged> {
    return agent === BUILT_IN ? this.#builtIn(id, model, signal) : this.#external(id, agent, model, signal);
  }

  async #builtIn(id: string, model: Model | null, signal: AbortSignal): Promise<Engaged> {
    if (!model) throw noModel();
    this.dismiss(id);
    const [{ Connection }, { builtInAgent }] = await Promise.all([
      import('./connection.ts'),
      import('./builtin/agent.ts'),
    ]);
    const { sandboxes, sessions, chat, artifacts, attachments, records } = this.parts;
    const seen = this.#seen.get(id) ?? new Map<string, string>();
    this.#seen.set(id, seen);
    const reach = {
      id,
      handle: sandboxes.of(id).handle,
      bench: this.parts,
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
      settings: { ...session.settings, network: networkOf(session) },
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
  ): Promise<Engaged> {
    const { network, env } = this.parts.sessions.get(id).settings;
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
    let resident = this.#residents.get(id);
    if (resident?.key !== key || resident.connection.closed.aborted) {
      this.dismiss(id);
      resident = { key, ...(await this.#start(id, agent, model, signal)) };
      this.#residents.set(id, resident);
    }
    const { connection, target } = resident;
    target.model = model;
    return { connection, [Symbol.dispose]: () => void (target.model = null) };
  }

  async #start(id: string, agent: AgentDefinition, model: Model | null, signal: AbortSignal) {
    const [{ Connection }, { startProcess }] = await Promise.all([
      import('./connection.ts'),
      import('./external/process.ts'),
    ]);
    const { handle } = this.parts.sandboxes.of(id);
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
