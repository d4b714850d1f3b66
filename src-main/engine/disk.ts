import { bareId, retryListing } from './client.ts';
import type { Podman } from './engine.ts';

/** dockerode has no type for this answer. */
interface Report {
  Images: { Id: string; Size: number; SharedSize: number }[] | null;
  Containers: { Names: string[]; SizeRw?: number }[] | null;
  Volumes: { Name: string; UsageData: { Size: number } }[] | null;
}

/** Bytes by image id, container name and volume name. Podman walks the disk for this, so it is slow. */
export async function diskUse({ docker }: Podman): Promise<Map<string, { own: number; whole: number }>> {
  const { Images, Containers, Volumes } = await retryListing<Report>(() => docker.df());
  const entry = (name: string, own: number, whole = own) => [name, { own, whole }] as const;
  return new Map([
    ...(Images ?? []).map(({ Id, Size, SharedSize }) => entry(bareId(Id), Size - SharedSize, Size)),
    ...(Containers ?? []).map(({ Names: [name = ''], SizeRw = 0 }) => entry(name.replace(/^\//, ''), SizeRw)),
    ...(Volumes ?? []).map(({ Name, UsageData }) => entry(Name, UsageData.Size)),
  ]);
}
