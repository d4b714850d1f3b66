import { z } from 'zod';
import { BerthError } from '../common/errors.ts';
import { logged } from '../common/log.ts';
import { stopContainer } from '../engine/containers.ts';
import { commitContainer } from '../engine/images.ts';
import { couldNotDownload } from '../offline/symptoms.ts';
import type { Work } from './context.ts';
import { gitMounts, limitsFor, type PrivateFolder, privateMounts } from './environment.ts';
import { guardMounts, workspaceMounts } from './mounts.ts';
import { sessionNetwork } from './network.ts';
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
}

/**
 * Runs setup in a container of its own, the only one of an offline session that has the network.
 * Nothing that it starts lives on. Gives the image that it left, claimed by the session.
 */
export async function runSetup(work: Work, { image, folders, caches, git }: Ground) {
  const { podman, signal } = work;
  const { id, settings, workspace } = work.session();
  work.step('Running setup');
  const mounts = [
    ...(await workspaceMounts(podman, workspace)),
    ...(await privateMounts(podman, workspace.path, [...folders, ...caches])),
    ...gitMounts(git),
  ];
  const guard = guardMounts(workspace.path, mounts);
  await using container = await startTemporary(work, image, mounts, await sessionNetwork(work));
  const { handle } = container;
  const ways = folders.map((folder) => folder.path);
  const fingerprint = async () =>
    (await handle.call('setup.fingerprint', { skip: ['.git', ...ways] }, z.string(), { signal })).result;

  // An image's home folder may not be writable, and most projects have no use for this.
  await handle
    .call('setup.prepare', { home: handle.env().HOME }, z.null(), { signal })
    .catch(logged('Preparing setup'));
  const before = await fingerprint();
  let tail = '';
  const decoders = { stdout: new TextDecoder(), stderr: new TextDecoder() };
  work.output(`$ ${settings.setup}\n`);
  const code = await handle.run(
    { argv: ['sh', '-c', settings.setup] },
    {
      signal,
      onOutput(chunk, stream) {
        const text = decoders[stream].decode(chunk, { stream: true });
        tail = (tail + text).slice(-KEPT_OUTPUT_CHARS);
        work.output(text);
      },
    },
  );
  if (code !== 0) {
    const detail = tail.trim();
    if ((await handle.call('memory.kills', null, z.int(), { signal })).result > 0) {
      const { memoryBytes } = limitsFor(podman.facts, settings.memory);
      throw new BerthError('setup', memoryMessage('Setup', memoryBytes), { fix: MEMORY_FIX, detail });
    }
    throw new BerthError('setup', `Setup ended with exit code ${code}.`, {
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
  const wroteElsewhere = before !== (await fingerprint());
  await handle.call('setup.dropCaches', { folders: ways }, z.null(), { signal });

  work.step('Sealing the result');
  await stopContainer(podman, container.name);
  const made = await commitContainer(podman, container.name);
  work.claims.claim(id, [{ kind: 'image', name: made }]);
  return { image: made, wroteElsewhere };
}
