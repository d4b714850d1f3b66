import { BerthError } from '../common/errors.ts';
import { randomId } from '../common/hash.ts';
import { logged } from '../common/log.ts';
import type { Events } from '../model/events.ts';
import { notReady } from '../model/sandboxState.ts';
import { JOB_VARIABLE } from '../protocol/layout.ts';
import type { TerminalSize } from '../sandbox/machine.ts';
import { networkSniffer } from '../sandbox/networkFailures.ts';
import type { Sandboxes } from '../sandbox/sandboxes.ts';
import type { Terminal } from './terminal.ts';

/** Each may be a process on the host. */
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
    private readonly events: Events,
  ) {
    events.on('guestStarted', (sessionId) => this.list(sessionId).length > 0 && this.#watchBusy(sessionId));
    events.on('sandboxRemoved', (sessionId) => {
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

  async open(sessionId: string, size: TerminalSize): Promise<string> {
    if (this.list(sessionId).length >= MAX_TERMINALS_PER_SESSION) {
      throw new BerthError('limit', `A session can have ${MAX_TERMINALS_PER_SESSION} terminals.`, {
        fix: 'Close one first.',
      });
    }
    const sandbox = this.sandboxes.of(sessionId);
    const { handle, troubles } = sandbox;
    const id = `terminal-${randomId(8)}`;
    const script = `/dev/shm/.berth-${id}`;
    const env = { TERM: 'xterm-256color', COLORTERM: 'truecolor', ...handle.env() };
    const [{ Terminal }] = await Promise.all([
      // Loaded on first use: xterm would slow every start.
      import('./terminal.ts'),

      handle.call('terminal.prepare', { script, env }),
    ]);
    if (!sandbox.machine) throw notReady(sandbox.state);
    const terminal = new Terminal(
      await sandbox.machine.openTerminal(['sh', script], [`${JOB_VARIABLE}=${id}`], size),
      size,
    );
    terminal.on('changed', () => this.events.emit('terminalsChanged', sessionId));
    const sniff = networkSniffer();
    terminal.on('output', (text) => troubles.isOffline && sniff(text) && troubles.noNetwork('terminal'));
    const number = Math.max(0, ...this.list(sessionId).map((each) => each.number)) + 1;
    this.#byId.set(id, { sessionId, number, terminal });
    if (!this.#watches.has(sessionId)) void this.#watchBusy(sessionId);
    this.events.emit('terminalsChanged', sessionId);
    return id;
  }

  /** Closing a terminal may leave its processes running, so they are ended from inside. */
  async close(id: string): Promise<void> {
    const sandbox = this.sandboxes.of(this.get(id).sessionId);
    this.#drop(id);
    if (sandbox.state.kind === 'paused') await sandbox.start();
    if (sandbox.state.kind !== 'ready') return;
    await sandbox.handle.call('terminal.end', { job: id }).catch(logged(`Ending ${id}`));
  }

  /** A busy command keeps its sandbox awake. */
  async #watchBusy(sessionId: string): Promise<void> {
    const watch = new AbortController();
    this.#watches.get(sessionId)?.abort();
    this.#watches.set(sessionId, watch);
    try {
      const { handle, holds } = this.sandboxes.of(sessionId);
      const options = { background: true, signal: watch.signal };
      for await (const _ of handle.messages('terminal.watchBusy', null, options))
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
    this.events.emit('terminalsChanged', sessionId);
  }

  [Symbol.dispose](): void {
    for (const id of this.#byId.keys()) this.#drop(id);
  }
}
