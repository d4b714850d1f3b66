import path from 'node:path';

/** The `/`-separated path from `parent` down to `child`: '' if they are equal, `null` if it is not inside. */
export function pathBelow(parent: string, child: string): string | null {
  const relativePath = path.relative(parent, child);
  const parts = relativePath.split(path.sep);
  return parts[0] === '..' || path.isAbsolute(relativePath) ? null : parts.join('/');
}

/** `a/b/c` gives `a` and `a/b`. */
export function parentsOf(relativePath: string): string[] {
  const parts = relativePath.split('/');
  return parts.slice(1).map((_, index) => parts.slice(0, index + 1).join('/'));
}
