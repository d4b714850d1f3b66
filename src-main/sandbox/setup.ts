import { z } from 'zod';
import { BerthError, problemOf } from '../common/errors.ts';
import { logged } from '../common/log.ts';
import { type Mount, stopContainer } from '../engine/containers.ts';
import { commitContainer } from '../engine/images.ts';
import { couldNotDownload } from '../offline/symptoms.ts';
import type { Seal } from '../store/claims.ts';
import type { Work } from './context.ts';
import { bringCopies, SETUP_FAILED, withheldCopies } from './copies.ts';
import { watchDisk } from './disk.ts';
import { gitMounts, limitsFor, type PrivateFolder, privateMounts } from './environment.ts';
import type { Handle } from './handle.ts';
import { readGitSettings, recordHooks } from './hooks.ts';
import { recordInputs, type Source } from './inputs.ts';
import { guardMounts, inWorkspace, workspaceMounts } from './mounts.ts';
import { sessionNetwork } from './network.ts';
import { regularFiles, StandIns } from './standIns.ts';
import { startTemporary } from './temporary.ts';
import { MEMORY_FIX, memoryMessage } from './troubles.ts';

/** How much of a failed setup's output goes with the error. The log has all of it. */
const KEPT_OUTPUT_CHARS = 4000;

interface Ground {
  image: string;
  /** Writing here is installing. */
  folders: PrivateFolder[];
  /** Writing here counts as writing in the workspace. */
  caches: PrivateFolder[];
  git: string | undefined;
  /** Given where the result may be shared: the workspace, to record what setup read of it. */
  source?: Source;
}

const paths = z.array(z.string().refine((file) => !/(^|\/)\.\.(\/|$)|^\/|[\\\0]/.test(file)));
/** A name that is no plain relative path makes all of it unknown. */
const readsSchema = z.object({ files: paths, folders: paths, links: paths }).nullable().catch(null);
const writesSchema = z
  .object({ hooks: paths, rewritten: paths, elsewhere: z.boolean() })
  .nullable()
  .catch(null);

/** A setup that reads more builds from the source, and checking would cost about as much as running it. */
const MAX_INPUTS = 20_000;

type Findings = Pick<Seal, 'rerun' | 'inputs' | 'hooks' | 'inPlaceOnly'>;

/** Follows a setup, to learn when its result can be used again. Call the result once it has succeeded. */
async function observe({ session, signal }: Work, handle: Handle, source: Source, skip: string[]) {
  const { settings, workspace } = session();
  const before = await readGitSettings(handle, signal);
  await handle.call('setup.watch', { skip }, z.null(), { signal });
  return async (): Promise<Findings> => {
    const again = { rerun: true };
    const { result: reads } = await handle
      .call('setup.reads', null, readsSchema, { signal })
      .catch((error) => {
        if (problemOf(error).code !== 'too-large') throw error;
        return { result: null };
      });
    if (!reads || reads.files.length + reads.folders.length + reads.links.length > MAX_INPUTS) return again;
    const after = await readGitSettings(handle, signal);
    const hooksPath = after.get('core.hookspath')?.at(-1);
    const written = async () =>
      (await handle.call('setup.writes', { hooksPath }, writesSchema, { signal })).result;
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
async function coverCopies(work: Work, standIns: StandIns, withheld: string[]): Promise<Mount[]> {
  const { workspace } = work.session();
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
export async function runSetup(work: Work, { image, folders, caches, git, source }: Ground) {
  const { podman, signal } = work;
  const { id, settings, workspace } = work.session();
  work.step('Running setup');
  const withheld = withheldCopies(work.session());
  await using standIns = new StandIns(work.home, workspace.path, true);
  const mounts = [
    ...(await workspaceMounts(podman, workspace, settings.copy, [...folders, ...caches], standIns)),
    ...(await coverCopies(work, standIns, withheld)),
    ...(await privateMounts(podman, workspace.path, [...folders, ...caches])),
    ...gitMounts(git),
  ];
  const guard = guardMounts(workspace.path, mounts);
  await using container = await startTemporary(work, image, mounts, await sessionNetwork(work));
  const { handle } = container;
  const ways = folders.map((folder) => folder.path);

  // An image's home folder may not be writable, and most projects have no use for this.
  await handle
    .call('setup.prepare', { home: handle.env().HOME }, z.null(), { signal })
    .catch(logged('Preparing setup'));
  if (withheld.length === 0 && !work.session().environment) await bringCopies(work, handle);
  const conclude = source && (await observe(work, handle, source, ways));
  const diskFull = new AbortController();
  void watchDisk(handle, AbortSignal.any([signal, diskFull.signal]), (state) =>
    diskFull.abort(
      new BerthError('setup', `${state}, and setup was filling it, so Berth stopped it.`, {
        fix: 'Free some space, then rebuild.',
      }),
    ),
  );
  let tail = '';
  const decoders = { stdout: new TextDecoder(), stderr: new TextDecoder() };
  work.output(`$ ${settings.setup}\n`);
  const code = await handle
    .run(
      { argv: ['sh', '-c', settings.setup] },
      {
        signal: AbortSignal.any([signal, diskFull.signal]),
        onOutput(chunk, stream) {
          const text = decoders[stream].decode(chunk, { stream: true });
          tail = (tail + text).slice(-KEPT_OUTPUT_CHARS);
          work.output(text);
        },
      },
    )
    .finally(() => diskFull.signal.throwIfAborted());
  if (code !== 0) {
    const detail = tail.trim();
    if ((await handle.call('memory.kills', null, z.int(), { signal })).result > 0) {
      const { memoryBytes } = limitsFor(podman.facts, settings.memory);
      throw new BerthError('setup', memoryMessage('Setup', memoryBytes), { fix: MEMORY_FIX, detail });
    }
    throw new BerthError('setup', `${SETUP_FAILED} ${code}.`, {
      fix: couldNotDownload(detail)
        ? 'It could not download what it needs. Check your connection, then rebuild.'
        : 'Correct the setup command or the project, then rebuild.',
      detail,
    });
  }
  if (!guard.intact()) {
    throw new BerthError('setup', 'A mounted folder of the project was removed while setup ran.', {
      fix: 'Rebuild the session.',
    });
  }
  const findings: Findings = (await conclude?.()) ?? { rerun: true };
  await handle.call('setup.dropCaches', { folders: ways }, z.null(), { signal });

  work.step('Sealing the result');
  await stopContainer(podman, container.name);
  const made = await commitContainer(podman, container.name);
  work.claims.claim(id, [{ kind: 'image', name: made }]);
  return { image: made, ...findings };
}
