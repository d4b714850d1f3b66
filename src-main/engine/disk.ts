import { libpod } from './client.ts';
import type { Podman } from './engine.ts';

interface Report {
  Images: { ImageID: string; Size: number; UniqueSize: number }[] | null;
  Containers: { Names: string; RWSize: number }[] | null;
  Volumes: { VolumeName: string; Size: number }[] | null;
}

const MAX_TRIES = 5;

/** The report fails whole when anything, whoever owns it, is removed while Podman walks. */
async function readReport(docker: Podman['docker']): Promise<Report> {
  for (let tries = 1; ; tries++) {
    try {
      return await libpod<Report>(docker, 'GET', '/system/df');
    } catch (error) {
      if (tries === MAX_TRIES) throw error;
    }
  }
}

/** Bytes by image id, container name and volume name. Podman walks the disk for this, so it is slow. */
export async function diskUse({ docker }: Podman): Promise<Map<string, { own: number; whole: number }>> {
  const { Images, Containers, Volumes } = await readReport(docker);
  const entry = (name: string, own: number, whole = own) => [name, { own, whole }] as const;
  return new Map([
    ...(Images ?? []).map((image) => entry(image.ImageID, image.UniqueSize, image.Size)),
    ...(Containers ?? []).map((container) => entry(container.Names, container.RWSize)),
    ...(Volumes ?? []).map((volume) => entry(volume.VolumeName, volume.Size)),
  ]);
}
