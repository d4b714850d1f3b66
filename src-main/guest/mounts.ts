import { readFileSync } from 'node:fs';
import { toBytes } from '../common/fileNames.ts';

/** The sandbox's mounts, by their mount points as byte strings. */
export function mountPoints(): Map<string, { readOnly: boolean; type: string }> {
  const unescaped = (text: string) =>
    text.replace(/\\([0-7]{3})/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8)));
  const rows = readFileSync('/proc/self/mountinfo', 'latin1').matchAll(
    /^(?:\S+ ){4}(\S+) (r[ow]).*? - (\S+)/gm,
  );
  return new Map(
    Array.from(rows, ([, point = '', access, type = '']) => [
      unescaped(point),
      { readOnly: access === 'ro', type },
    ]),
  );
}

/** Only an overlay shows a change in every folder above it. Podman's vfs, btrfs and zfs drivers do not. */
export const isOverlay = (root: string): boolean =>
  /overlay/.test(mountPoints().get(toBytes(root))?.type ?? '');

/**
 * The paths below a root that belong to something else. For the container's own root that is every mount;
 * in a workspace, the writable ones only show its own folders again.
 */
export function foreignPaths(root: string): string[] {
  const prefix = toBytes(root).replace(/\/?$/, '/');
  return [...mountPoints()]
    .filter(
      ([point, { readOnly }]) => point.startsWith(prefix) && point !== prefix && (readOnly || root === '/'),
    )
    .map(([point]) => point.slice(prefix.length));
}
