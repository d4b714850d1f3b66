import { logged } from '../common/log.ts';
import type { Events } from '../model/events.ts';
import type { SessionStore } from '../store/sessions.ts';
import { watchDisk } from './disk.ts';
import type { Sandboxes } from './sandboxes.ts';

interface Needs {
  sandboxes: Sandboxes;
  sessions: SessionStore;
  events: Events;
}

/** Pauses a sandbox that is filling a nearly full disk. As after the user's own pause, no job wakes it. */
export function guardDisk({ sandboxes, sessions, events }: Needs): void {
  events.on('guestStarted', (id, lost) => {
    const sandbox = sandboxes.of(id);
    const pause = async (state: string) => {
      if (sandbox.state.kind !== 'ready') return;
      const message = `${state}, and this sandbox was filling it, so Berth paused it. Free some space, then resume it.`;
      sandbox.troubles.raise({ kind: 'disk', source: 'command', message });
      events.emit('setupOutput', id, `${message}\n`);
      await sandbox.pause().catch(logged(`Pausing ${id}`));
    };
    void watchDisk(
      sandbox.handle,
      lost,
      pause,
      async () => (await sandbox.machine?.bytesWrittenByCompanions()) ?? 0,
    );
  });

  const states = new Map<string, string>();
  events.on('sandboxRemoved', (id) => states.delete(id));
  events.on('sessionChanged', (id) => {
    if (!sessions.has(id)) return;
    const { kind } = sessions.get(id).state;
    const resumed = states.get(id) === 'paused' && kind === 'ready';
    states.set(id, kind);
    if (resumed) sandboxes.of(id).troubles.clear('disk');
  });
}
