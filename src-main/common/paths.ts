import path from 'node:path';

/** The `/`-separated way from `parent` down to `child`: '' if they are equal, `null` if it is not inside. */
export function wayDown(parent: string, child: string): string | null {
  const way = path.relative(parent, child);
  const parts = way.split(path.sep);
  return parts[0] === '..' || path.isAbsolute(way) ? null : parts.join('/');
}

/** `a/b/c` gives `a` and `a/b`. */
export function parentsOf(way: string): string[] {
  const parts = way.split('/');
  return parts.slice(1).map((_, index) => parts.slice(0, index + 1).join('/'));
}
