import { serviceMark, WORKSPACE } from '../protocol/layout.ts';
import type { Handle } from '../sandbox/handle.ts';
import type { Unit } from './apply.ts';

/**
 * Frees files that are about to be replaced, while all processes are held still. A unit that only services have
 * open is freed by killing those processes, and `ended` gains the services. Gives the units that another program
 * has in use: a database open, or a file open for writing.
 */
export async function freeInSandbox(
  handle: Handle,
  units: Unit[],
  services: string[],
  ended: Set<string>,
): Promise<Unit[]> {
  const input = { root: WORKSPACE, marks: services.map(serviceMark) };
  const open = Map.groupBy((await handle.call('processes.openFiles', input)).result, ({ path }) => path);
  const inUse: Unit[] = [];
  const pids = new Set<number>();
  for (const unit of units) {
    const holders = unit.paths.flatMap((path) => open.get(path) ?? []);
    if (holders.length === 0 || !(await unit.willChange())) continue;
    if (holders.some(({ mark, writes }) => !mark && (unit.database || writes))) {
      inUse.push(unit);
      continue;
    }
    for (const { pid, mark } of holders) {
      const service = services.find((name) => serviceMark(name) === mark);
      if (!service) continue;
      ended.add(service);
      pids.add(pid);
    }
  }
  if (pids.size > 0) await handle.call('processes.kill', { pids: [...pids] });
  return inUse;
}
