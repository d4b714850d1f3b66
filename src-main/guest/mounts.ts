import { readFileSync } from 'node:fs';

/** The sandbox's mount points as byte strings, each with whether it is read-only. */
export function mountPoints(): Map<string, boolean> {
  const unescaped = (text: string) =>
    text.replace(/\\([0-7]{3})/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8)));
  return new Map(
    readFileSync('/proc/self/mountinfo', 'latin1')
      .split('\n')
      .map((line) => line.split(' '))
      .flatMap(([, , , , point, options]) =>
        point && options ? [[unescaped(point), options.startsWith('ro')] as const] : [],
      ),
  );
}

/**
 * The ways below a root that belong to something else. For the container's own root that is every mount;
 * in a workspace, the writable ones only show its own folders again.
 */
export function foreignWays(root: string): string[] {
  const prefix = Buffer.from(root.replace(/\/?$/, '/')).toString('latin1');
  return [...mountPoints()]
    .filter(([point, readOnly]) => point.startsWith(prefix) && point !== prefix && (readOnly || root === '/'))
    .map(([point]) => point.slice(prefix.length));
}
