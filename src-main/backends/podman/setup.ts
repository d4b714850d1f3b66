import { BerthError, problemOf } from '../../common/errors.ts';
import { logged } from '../../common/log.ts';
import { withheldCopies } from '../../model/copies.ts';
import type { Seal } from '../../model/seal.ts';
import { inWorkspace } from '../../protocol/layout.ts';
import type { WorkspaceSeeder } from '../../sandbox/backend.ts';
import { readGitSettings, recordHooks } from '../../sandbox/gitHooks.ts';
import type { Handle } from '../../sandbox/handle.ts';
import { runSetupCommand } from '../../sandbox/setupCommand.ts';
import { stopContainer } from './engine/containers.ts';
import { commitContainer } from './engine/images.ts';
import type { Mount } from './engine/spec.ts';
import { gitMounts, type PrivateFolder } from './environment.ts';
import { recordInputs, type Source } from './inputs.ts';
import { limitsFor } from './limits.ts';
import { guardMounts, workspaceMounts } from './mounts.ts';
import { sessionNetwork } from './network.ts';
import { privateMounts } from './privateFolders.ts';
import { regularFiles, StandIns } from './standIns.ts';
import type { PodmanTask } from './task.ts';
import { startTemporary } from './temporary.ts';

interface SetupInputs {
  image: string;
  /** Writing here is installing. */
  folders: PrivateFolder[];
  /** Writing here counts as writing in the workspace. */
  caches: PrivateFolder[];
  git: string | undefined;
  /** Given where the result may be shared: the workspace, to record what setup read of it. */
  source?: Source;
}

/** A setup that reads more builds from the source, and checking would cost about as much as running it. */
const MAX_INPUTS = 20_000;

type Findings = Pick<Seal, 'rerun' | 'inputs' | 'hooks' | 'inPlaceOnly'>;

/** Follows a setup, to learn when its result can be used again. Call the result once it has succeeded. */
async function observe({ session, signal }: PodmanTask, handle: Handle, source: Source, skip: string[]) {
  const { settings, workspace } = session();
  const before = await readGitSettings(handle, signal);
  await handle.call('setup.watch', { skip }, { signal });
  return async (): Promise<Findings> => {
    const again = { rerun: true };
    const { result: reads } = await handle.call('setup.reads', null, { signal }).catch((error) => {
      if (problemOf(error).code !== 'too-large') throw error;
      return { result: null };
    });
    if (!reads || reads.files.length + reads.folders.length + reads.links.length > MAX_INPUTS) return again;
    const after = await readGitSettings(handle, signal);
    const hooksPath = after.get('core.hookspath')?.at(-1);
    const written = async () => (await handle.call('setup.writes', { hooksPath }, { signal })).result;
    const writes = await written();
    if (!writes || writes.elsewhere) return again;
    const hooks = await recordHooks(handle, before, after, writes.hooks);
    const files = [...reads.files, ...writes.rewritten];
    const inputs = await recordInputs(source, settings.setup, { ...reads, files });
    const inPlace = workspace.kind === 'in-place';
    // The user may have edited a file after setup read it, and before it was recorded.
    if (!hooks || (inPlace && (await written())?.elsewhere !== false)) return again;
    if (hooks.files.length + hooks.settings.length === 0) return { rerun: false, inputs };
    return { rerun: false, inputs, hooks, ...(inPlace && { inPlaceOnly: true }) };
  };
}

/** In a clone, empty files over those of the withheld copies that an earlier environment was given. */
async function coverCopies(task: PodmanTask, standIns: StandIns, withheld: string[]): Promise<Mount[]> {
  const { workspace } = task.session();
  if (workspace.kind !== 'clone') return [];
  const given = withheld.filter((name) => Object.hasOwn(workspace.origin?.copied ?? {}, name));
  return Promise.all(
    (await regularFiles(workspace.path, given)).map(async (name) => ({
      kind: 'folder',
      source: await standIns.emptyFile(),
      target: inWorkspace(name),
    })),
  );
}

/**
 * Runs setup in a container of its own, the only one of an offline session that has the network.
 * Nothing that it starts lives on. Gives the image that it left, claimed by the session.
 */
export async function runSetup(
  task: PodmanTask,
  seeder: WorkspaceSeeder,
  { image, folders, caches, git, source }: SetupInputs,
) {
  const { podman, signal } = task;
  const { id, settings, workspace } = task.session();
  task.step('Running setup');
  const withheld = withheldCopies(task.session());
  await using standIns = new StandIns(task.home, workspace.path, true);
  const mounts = [
    ...(await workspaceMounts(podman, workspace, settings.copy, [...folders, ...caches], standIns)),
    ...(await coverCopies(task, standIns, withheld)),
    ...(await privateMounts(podman, workspace.path, [...folders, ...caches])),
    ...gitMounts(git),
  ];
  const guard = guardMounts(workspace.path, mounts);
  await using container = await startTemporary(task, image, mounts, await sessionNetwork(task));
  const { handle } = container;
  const relativePaths = folders.map((folder) => folder.path);

  // An image's home folder may not be writable, and most projects have no use for this.
  await handle
    .call('setup.prepare', { home: handle.env().HOME }, { signal })
    .catch(logged('Preparing setup'));
  if (withheld.length === 0 && !task.session().environment) await seeder.bringCopies(task, handle);
  const conclude = source && (await observe(task, handle, source, relativePaths));
  await runSetupCommand(task, handle, limitsFor(podman.facts, settings.memory).memoryBytes);
  if (!guard.intact()) {
    throw new BerthError('setup', 'A mounted folder of the project was removed while setup ran.', {
      fix: 'Rebuild the session.',
    });
  }
  const findings: Findings = (await conclude?.()) ?? { rerun: true };
  await handle.call('setup.dropCaches', { folders: relativePaths }, { signal });

  task.step('Sealing the result');
  await stopContainer(podman, container.name);
  const made = await commitContainer(podman, container.name);
  task.claims.claim(id, [{ kind: 'image', name: made }]);
  return { image: made, ...findings };
}
