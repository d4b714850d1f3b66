import { z } from 'zod';
import type { Changes } from '../common/changes.ts';
import { BerthError } from '../common/errors.ts';
import { randomId } from '../common/hash.ts';
import { logged } from '../common/log.ts';
import { terminalCommand } from '../engine/exec.ts';
import { JOB_VARIABLE } from '../guest/layout.ts';
import { networkSniffer } from '../offline/symptoms.ts';
import type { Sandboxes } from '../sandbox/sandboxes.ts';
import type { Size, Terminal } from './terminal.ts';

/** Each is a `podman` process on the host. */
const MAX_TERMINALS_PER_SESSION = 20;

interface Entry {
  sessionId: string;
  number: number;
  terminal: Terminal;
}

/** The terminals of all sessions. They live here, so they outlast any window. */
export class Terminals {
  readonly #byId = new Map<string, Entry>();
  readonly #watches = new Map<string, AbortController>();

  constructor(
    private readonly sandboxes: Sandboxes,
    private readonly changes: Changes,
  ) {
    sandboxes.on('linked', (sessionId) => this.list(sessionId).length > 0 && this.#watchBusy(sessionId));
    sandboxes.on('removed', (sessionId) => {
      for (const { id } of this.list(sessionId)) this.#drop(id);
    });
  }

  list(sessionId: string) {
    return [...this.#byId]
      .filter(([, entry]) => entry.sessionId === sessionId)
      .map(([id, { number, terminal }]) => ({
        id,
        number,
        title: terminal.title,
        exitCode: terminal.exitCode,
      }));
  }

  get(id: string): Entry {
    const entry = this.#byId.get(id);
    if (!entry) throw new BerthError('not-found', 'That terminal has been closed.');
    return entry;
  }

  async open(sessionId: string, size: Size): Promise<string> {
    if (this.list(sessionId).length >= MAX_TERMINALS_PER_SESSION) {
      throw new BerthError('limit', `A session can have ${MAX_TERMINALS_PER_SESSION} terminals.`, {
        fix: 'Close one first.',
      });
    }
    const { handle, container, troubles } = this.sandboxes.of(sessionId);
    const id = `terminal-${randomId(8)}`;
    const script = `/dev/shm/.berth-${id}`;
    const env = { TERM: 'xterm-256color', COLORTERM: 'truecolor', ...handle.env() };
    const [{ Terminal }, podman] = await Promise.all([
      // Loaded on first use: xterm and node-pty would slow every start.
      import('./terminal.ts'),
      this.sandboxes.podman(),
      handle.call('terminal.prepare', { script, env }, z.null()),
    ]);
    const terminal = new Terminal(
      terminalCommand(podman, container, ['sh', script], [`${JOB_VARIABLE}=${id}`]),
      size,
    );
    terminal.on('changed', () => this.changes.announce('terminal', sessionId));
    const sniff = networkSniffer();
    terminal.on('output', (text) => troubles.cutOff && sniff(text) && troubles.noNetwork('terminal'));
    const number = Math.max(0, ...this.list(sessionId).map((each) => each.number)) + 1;
    this.#byId.set(id, { sessionId, number, terminal });
    if (!this.#watches.has(sessionId)) void this.#watchBusy(sessionId);
    this.changes.announce('terminal', sessionId);
    return id;
  }

  /** Ending `podman exec` leaves its processes running, so they are ended from inside. */
  async close(id: string): Promise<void> {
    const sandbox = this.sandboxes.of(this.get(id).sessionId);
    this.#drop(id);
    if (sandbox.state.kind === 'paused') await sandbox.start();
    if (sandbox.state.kind !== 'ready') return;
    await sandbox.handle.call('terminal.end', { job: id }, z.null()).catch(logged(`Ending ${id}`));
  }

  /** A busy command keeps its sandbox awake. */
  async #watchBusy(sessionId: string): Promise<void> {
    const watch = new AbortController();
    this.#watches.get(sessionId)?.abort();
    this.#watches.set(sessionId, watch);
    try {
      const { handle, holds } = this.sandboxes.of(sessionId);
      const options = { background: true, signal: watch.signal };
      for await (const _ of handle.messages('terminal.watchBusy', null, z.null(), options))
        holds.note({ type: 'activity' });
    } catch {
      // The last terminal was closed, or the guest is gone and the next one starts a new watch.
      if (this.#watches.get(sessionId) === watch) this.#watches.delete(sessionId);
    }
  }

  #drop(id: string): void {
    const { sessionId, terminal } = this.get(id);
    this.#byId.delete(id);
    if (this.list(sessionId).length === 0) this.#watches.get(sessionId)?.abort();
    terminal[Symbol.dispose]();
    this.changes.announce('terminal', sessionId);
  }

  [Symbol.dispose](): void {
    for (const id of this.#byId.keys()) this.#drop(id);
  }
}
