import type { TimedOnline } from '../network/timedOnline.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { Services } from '../services/services.ts';

interface Needs {
  timedOnline: TimedOnline;
  services: Services;
}

/** Connects an offline session for a while, and starts again the services that ended for lack of network. */
export async function goOnline(
  { timedOnline, services }: Needs,
  sandbox: Sandbox,
  minutes: number,
): Promise<void> {
  const { id } = sandbox;
  const waiting = sandbox.troubles.all.filter(({ service }) => service).map(({ source }) => source);
  await timedOnline.begin(id, minutes);
  await sandbox.wake();
  for (const { name, state } of services.list(id))
    if (waiting.includes(name) && state.kind === 'exited') await services.start(id, name);
}
