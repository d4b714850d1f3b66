import { steadyNow } from '../common/clock.ts';
import { BerthError } from '../common/errors.ts';
import { logged } from '../common/log.ts';
import type { NetworkMode } from '../model/settings.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { Sandboxes } from '../sandbox/sandboxes.ts';
import type { SessionStore } from '../store/sessions.ts';

export const MAX_ONLINE_MINUTES = 24 * 60;
/** Timers stand still while a laptop sleeps, so the clock is read at least this often. */
const LOOK_EVERY_MS = 1000;

interface Needs {
  sessions: SessionStore;
  sandboxes: Sandboxes;
}

/** Connects offline sessions for a while, and disconnects them when the time is up. */
export class TimedOnline {
  readonly #timers = new Map<string, NodeJS.Timeout>();

  constructor(private readonly needs: Needs) {
    for (const { id, onlineUntil } of needs.sessions.all())
      if (onlineUntil) needs.sessions.update(id, { onlineUntil: undefined });
  }

  async begin(id: string, minutes: number): Promise<void> {
    const { network } = this.needs.sessions.get(id).settings;
    if (network !== 'offline') {
      throw new BerthError('conflict', `This session's network mode is "${network}".`, {
        fix: 'Only an offline session goes online for a while.',
      });
    }
    const connected = this.needs.sandboxes.of(id).connectFor(minutes * 60_000);
    this.#look(id);
    await connected;
  }

  #look(id: string): void {
    clearTimeout(this.#timers.get(id));
    this.#timers.delete(id);
    const { sessions, sandboxes } = this.needs;
    const until = sessions.has(id) && sessions.get(id).onlineUntil;
    if (!until) return;
    const left = until - steadyNow();
    if (left > 0)
      this.#timers.set(
        id,
        setTimeout(() => this.#look(id), Math.min(left, LOOK_EVERY_MS)),
      );
    else
      sandboxes
        .of(id)
        .connectFor(0)
        .catch(logged(`Disconnecting ${id}`));
  }

  [Symbol.dispose](): void {
    for (const timer of this.#timers.values()) clearTimeout(timer);
  }
}

/** Choosing a mode, even the present one, also ends a time online. */
export async function setNetworkMode(sandbox: Sandbox, network: NetworkMode): Promise<void> {
  await sandbox.configure({ network });
  if (sandbox.session.onlineUntil) await sandbox.connectFor(0);
}
