import { dataLost } from '../model/environment.ts';
import type { WorkspaceSeeder } from './backend.ts';
import { companionsAnswer } from './companions.ts';
import { placeHooks } from './gitHooks.ts';
import type { MachineListener } from './machine.ts';
import { runMigrate } from './migrate.ts';
import type { Inside } from './startSteps.ts';
import type { Troubles } from './troubles.ts';

/** What services must not start before: the environment is complete, the companions answer, and the data is migrated. */
export async function finishStart(
  inside: Inside,
  seeder: WorkspaceSeeder,
  listener: MachineListener,
): Promise<void> {
  const { task, handle, machine } = inside;
  await finishEnvironment(inside, seeder, listener.troubles);
  if (machine.companions.size > 0) task.step('Waiting for the companions');
  const answered = await companionsAnswer(inside, listener);
  const { settings, environment } = task.session();
  if (!answered || !settings.migrate || environment?.migrated) return;
  task.step('Migrating');
  await runMigrate(task, handle, listener.troubles, listener.log);
}

/** Gives a new environment what could not be put into the workspace before a guest ran there. */
async function finishEnvironment(
  { task, handle }: Inside,
  seeder: WorkspaceSeeder,
  troubles: Troubles,
): Promise<void> {
  const { workspace, environment } = task.session();
  if (!environment?.unfinished) return;
  const { hooks, copies, lostData } = environment.unfinished;
  if (hooks && workspace.kind === 'clone') await placeHooks(handle, hooks);
  if (copies) await seeder.bringCopies(task, handle);
  if (lostData.length > 0) {
    const message = `${dataLost(lostData)}, so it has started empty. Rewinding to a checkpoint brings back what that holds.`;
    troubles.raise({ kind: 'data', source: 'command', message });
  }
  task.update({ environment: { ...environment, unfinished: undefined } });
}
