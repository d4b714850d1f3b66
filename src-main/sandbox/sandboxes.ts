import { EventEmitter } from 'node:events';
import { BerthError } from '../common/errors.ts';
import { logged } from '../common/log.ts';
import type { Podman } from '../engine/engine.ts';
import type { Settings } from '../sessions/settings.ts';
import type { Shared } from './context.ts';
import { reconcile } from './reconcile.ts';
import { Sandbox } from './sandbox.ts';
import { afterRestart, isUp } from './state.ts';

interface Events {
  /** A sandbox is ready with a new guest. `lost` aborts when that guest is gone. */
  linked: [id: string, lost: AbortSignal];
  /** Settings changed under a sandbox that is up. */
  configured: [id: string, before: Settings];
  setupOutput: [id: string, text: string];
  /** The session is being deleted, and its sandbox is gone. */
  removed: [id: string];
}

/** Finds each session's sandbox, and lets other features follow them all. */
export class Sandboxes extends EventEmitter<Events> {
  readonly #byId = new Map<string, Sandbox>();
  readonly #preparations: ((id: string) => Promise<void>)[] = [];
  #reconciled: Promise<void> | undefined;
  #closing = false;

  constructor(private readonly shared: Shared) {
    super();
    this.setMaxListeners(0);
    for (const { id, state, environment } of shared.sessions.all()) {
      if (isUp(state)) shared.sessions.update(id, { state: afterRestart(state, environment !== null) });
    }
    shared.engine.on('container', ({ action, container }) => {
      const sandbox = [...this.#byId.values()].find((each) => each.container === container);
      const expected = { pause: 'paused', unpause: 'ready' }[action];
      if (expected && sandbox?.state.kind !== expected) sandbox?.recheck();
    });
  }

  of(id: string): Sandbox {
    this.shared.sessions.get(id);
    if (this.#closing) throw new BerthError('conflict', 'Berth is quitting.');
    const sandbox =
      this.#byId.get(id) ??
      new Sandbox(id, {
        ...this.shared,
        podman: () => this.podman(),
        prepare: async () => {
          for (const preparation of this.#preparations) await preparation(id);
        },
        linked: (...args) => this.emit('linked', ...args),
        configured: (...args) => this.emit('configured', ...args),
        setupOutput: (...args) => this.emit('setupOutput', ...args),
      });
    this.#byId.set(id, sandbox);
    return sandbox;
  }

  /** Adds a step to every start and change of settings. If it fails, the sandbox fails with its error. */
  require(preparation: (id: string) => Promise<void>): void {
    this.#preparations.push(preparation);
  }

  /** Podman, once what an earlier process left has been put in order. */
  async podman(): Promise<Podman> {
    const podman = await this.shared.engine.connect();
    this.#reconciled ??= reconcile(podman, this.shared).catch((error) => {
      this.#reconciled = undefined;
      throw error;
    });
    await this.#reconciled;
    return podman;
  }

  async remove(id: string): Promise<void> {
    await this.of(id).destroy();
    this.#byId.delete(id);
    this.emit('removed', id);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#closing = true;
    await this.#reconciled?.catch(() => {});
    await Promise.all(
      [...this.#byId.values()].map((sandbox) => {
        const { state } = sandbox;
        return sandbox.stop(state.kind === 'paused' && state.byUser).catch(logged(`Stopping ${sandbox.id}`));
      }),
    );
  }
}
