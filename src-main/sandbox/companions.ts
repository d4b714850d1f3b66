import { messageOf } from '../common/errors.ts';
import type { Handle } from './handle.ts';
import type { Machine, MachineListener } from './machine.ts';
import type { Inside } from './startSteps.ts';

/** A first start makes the database, which on a slow disk takes a minute. */
const ANSWER_TIMEOUT_MS = 180_000;

const POSTGRES = /postgres|postgis|pgvector|timescale/;

export function reportCompanion({ log, troubles }: MachineListener, source: string, message: string): void {
  log(source, `${message}\n`);
  troubles.raise({ kind: 'companion', source, message });
}

/** Opens the further ports that lead to companions. Every new guest has to do this. */
export async function forwardCompanionPorts(
  machine: Machine,
  handle: Handle,
  { log }: MachineListener,
): Promise<void> {
  for (const [name, { companion }] of machine.companions) {
    for (const [from, to] of Object.entries(companion.forward ?? {})) {
      await handle
        .call('ports.forward', { from: Number(from), to })
        .catch((error) => log(name, `Port ${from} cannot be forwarded to ${to}: ${messageOf(error)}\n`));
    }
  }
}

/** Whether all of them came to answer on their ports. */
export async function companionsAnswer(
  { machine, handle, task }: Inside,
  listener: MachineListener,
): Promise<boolean> {
  const answers = await Promise.all(
    [...machine.companions].map(async ([name, { companion, ended }]) => {
      const { port, image, env } = companion;
      if (!port) return true;
      const postgresUser = POSTGRES.test(image) ? (env?.POSTGRES_USER ?? 'postgres') : undefined;
      const timeout = AbortSignal.timeout(ANSWER_TIMEOUT_MS);
      try {
        const signal = AbortSignal.any([task.signal, ended, timeout]);
        signal.throwIfAborted();
        await handle.call('ports.await', { port, postgresUser }, { signal });
        return true;
      } catch {
        if (timeout.aborted)
          reportCompanion(listener, name, `The companion ${name} does not answer on port ${port}.`);
        return false;
      }
    }),
  );
  task.signal.throwIfAborted();
  return answers.every(Boolean);
}
