import { ensureBaseImage } from '../engine/baseImage.ts';
import { runToEnd } from '../engine/oneShot.ts';
import { SPARE } from '../guest/places.ts';
import type { Resource } from '../store/claims.ts';
import type { Work } from './context.ts';
import { sharedSeal } from './seals.ts';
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
export async function spareGit(work: Work): Promise<string | undefined> {
  const { image, containerfile } = work.session().settings;
  if (!image && !containerfile && !process.env.BERTH_IMAGE) return undefined;
  const { seal } = await sharedSeal(work, `git ${work.home.id}`, async () => {
    const base = await ensureBaseImage(work.podman, work);
    const resources: Resource[] = [];
    const volume = await newVolume(work, resources);
    const mounts = [{ kind: 'volume' as const, volume, target: '/out' }];
    await runToEnd(work.podman, { image: base, command: ['sh', '-c', COPY_GIT], mounts }, work.session().id);
    return { image: base, volumes: { git: volume }, rerun: false, resources };
  });
  return seal.volumes.git;
}
