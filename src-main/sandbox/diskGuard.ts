import { logged } from '../common/log.ts';
import { companionContainers } from '../companions/containers.ts';
import { containerStats } from '../engine/containers.ts';
import type { Foundation } from '../foundation.ts';
import { watchDisk } from './disk.ts';

/** Pauses a sandbox that is filling a nearly full disk. As after the user's own pause, no job wakes it. */
export function guardDisk({ sandboxes, sessions, changes }: Foundation): void {
  sandboxes.on('linked', (id, lost) => {
    const sandbox = sandboxes.of(id);
    const writtenByCompanions = async () => {
      const podman = await sandboxes.podman();
      let total = 0;
      for (const name of companionContainers(podman, sessions.get(id)))
        total += (await containerStats(podman, name).catch(() => null))?.writtenBytes ?? 0;
      return total;
    };
    const pause = async (state: string) => {
      if (sandbox.state.kind !== 'ready') return;
      const message = `${state}, and this sandbox was filling it, so Berth paused it. Free some space, then resume it.`;
      sandbox.troubles.raise({ kind: 'disk', source: 'command', message });
      sandboxes.emit('setupOutput', id, `${message}\n`);
      await sandbox.pause().catch(logged(`Pausing ${id}`));
    };
    void watchDisk(sandbox.handle, lost, pause, writtenByCompanions);
  });
  const states = new Map<string, string>();
  sandboxes.on('removed', (id) => states.delete(id));
  changes.on('change', ({ topic, sessionId: id }) => {
    if (topic !== 'sessions' || !id || !sessions.has(id)) return;
    const { kind } = sessions.get(id).state;
    const resumed = states.get(id) === 'paused' && kind === 'ready';
    states.set(id, kind);
    if (resumed) sandboxes.of(id).troubles.clear('disk');
  });
}
