import type { Resource } from '../../model/seal.ts';
import { SPARE } from '../../protocol/layout.ts';
import { ensureBaseImage } from './engine/baseImage.ts';
import { runToEnd } from './engine/oneShot.ts';
import { sharedSeal } from './seals.ts';
import type { PodmanTask } from './task.ts';
import { newVolume } from './volumes.ts';

/** Run through its own loader, this git needs nothing of the image but `sh`. */
const COPY_GIT = `
  set -e
  cd /out && mkdir bin lib libexec
  cp /usr/bin/git libexec/git
  ldd libexec/git | grep -o '/[^ ]*' | xargs cp -L -t lib
  cp lib/ld-linux* lib/ld.so
  cp -R /usr/share/git-core/templates .
  cat > bin/git <<'END'
#!/bin/sh
export GIT_EXEC_PATH=${SPARE}/bin GIT_TEMPLATE_DIR=${SPARE}/templates
exec ${SPARE}/lib/ld.so --library-path ${SPARE}/lib ${SPARE}/libexec/git "$@"
END
  chmod 755 bin/git`;

/** Slim and Alpine images have no git, which Changes and landing need. Gives a volume with one, to go last on PATH. */
export async function spareGit(task: PodmanTask): Promise<string | undefined> {
  const { image, containerfile } = task.session().settings;
  if (!image && !containerfile && !process.env.BERTH_IMAGE) return undefined;
  const { seal } = await sharedSeal(task, `git ${task.home.id}`, async () => {
    const base = await ensureBaseImage(task.podman, task);
    const resources: Resource[] = [];
    const volume = await newVolume(task, resources);
    const mounts = [{ kind: 'volume' as const, volume, target: '/out' }];
    await runToEnd(task.podman, { image: base, command: ['sh', '-c', COPY_GIT], mounts }, task.session().id);
    return { image: base, volumes: { git: volume }, rerun: false, resources };
  });
  return seal.volumes.git;
}
