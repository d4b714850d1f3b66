import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { getCACertificates } from 'node:tls';
import { randomId, sha256 } from '../../common/hash.ts';
import { distFile } from '../../common/installation.ts';
import { Queue } from '../../common/queue.ts';
import { KIT, RUNTIME, viaLoader } from '../../protocol/layout.ts';
import type { Progress } from '../../sandbox/backend.ts';
import type { Home } from '../../store/home.ts';
import type { PreferenceStore } from '../../store/preferences.ts';
import { ensureBaseImage } from './engine/baseImage.ts';
import type { Podman } from './engine/engine.ts';
import { labelsFor } from './engine/labels.ts';
import { runToEnd } from './engine/oneShot.ts';
import type { Mount } from './engine/spec.ts';
import { createVolume, volumePath } from './engine/volumes.ts';

/** That compiler would keep 3 MB resident in every idle guest. A snapshot holds only with the flags that made it. */
const NODE_FLAG = '--no-maglev';

export const IDLE_COMMAND = [...viaLoader('sleep'), 'infinity'];
export const GUEST_COMMAND = [
  ...viaLoader('node'),
  NODE_FLAG,
  `--snapshot-blob=${RUNTIME}/started`,
  `${KIT}/guest.cjs`,
];

/** Some builds of Node have no snapshot of their own start-up, which then takes twice as long. */
const COPY_RUNTIME = `
  set -e
  cd /out && mkdir bin lib
  for name in node sleep perl; do
    program=$(readlink -f "$(which $name)")
    cp "$program" bin/$name
    ldd "$program" | grep -o '/[^ ]*' | xargs cp -L -t lib
  done
  cp lib/ld-linux* lib/ld.so
  : > empty.js && OPENSSL_CONF=/dev/null node ${NODE_FLAG} --snapshot-blob=started --build-snapshot empty.js`;

/** A volume that another recipe made is not used. */
const RUNTIME_KEY = `runtime-volume/${sha256(COPY_RUNTIME)}`;

/** What Berth mounts into every sandbox so that the guest can run there. */
export class Runtime {
  readonly #queue = new Queue();
  #kit: string | undefined;

  constructor(private readonly preferences: PreferenceStore) {}

  /** The finished runtime volume. Any other is left from an interrupted copy. */
  get volume(): unknown {
    return this.preferences.get(RUNTIME_KEY);
  }

  mounts(podman: Podman, progress: Progress): Promise<Mount[]> {
    return this.#queue.run(
      async () => {
        this.#kit ??= await writeKit(path.join(podman.home.data, 'kit'));
        return runtimeMounts(await this.#ensureVolume(podman, progress), this.#kit);
      },
      '',
      progress.signal,
    );
  }

  async #ensureVolume(podman: Podman, progress: Progress): Promise<string> {
    const known = this.volume;
    if (typeof known === 'string' && (await volumePath(podman, known))) return known;
    const volume = runtimeVolumeName(podman.home);
    await makeRuntimeVolume(podman, volume, await ensureBaseImage(podman, progress));
    this.preferences.set(RUNTIME_KEY, volume);
    return volume;
  }
}

export const runtimeMounts = (volume: string, kit: string): Mount[] => [
  { kind: 'volume', volume, target: RUNTIME, readOnly: true },
  { kind: 'folder', source: kit, target: KIT, readOnly: true },
];

export const runtimeVolumeName = (home: Home): string => `berth-${home.id}-runtime-${randomId()}`;

export async function makeRuntimeVolume(podman: Podman, volume: string, image: string): Promise<void> {
  await createVolume(podman, volume, labelsFor(podman.home, 'runtime'));
  await runToEnd(podman, {
    image,
    command: ['sh', '-c', COPY_RUNTIME],
    mounts: [{ kind: 'volume', volume, target: '/out' }],
  });
}

export async function writeKit(folder: string): Promise<string> {
  await mkdir(folder, { recursive: true });
  const certificates = new Set(
    [...getCACertificates('default'), ...getCACertificates('system')].map((pem) => pem.trim()),
  );
  const files = {
    'guest.cjs': await readFile(distFile('guest.cjs')),
    'ca.pem': `${[...certificates].join('\n')}\n`,
  };
  for (const [name, contents] of Object.entries(files)) {
    await writeFile(path.join(folder, `${name}.new`), contents);
    await rename(path.join(folder, `${name}.new`), path.join(folder, name));
  }
  return folder;
}
