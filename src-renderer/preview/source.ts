/**
 * A dev build's name for a source file as a workspace path, or `null` if it leads elsewhere. A path that
 * does not start at the workspace starts at `cwd`, where the service runs.
 */
export function workspaceSource(source: string, cwd = ''): { path: string; line?: number } | null {
  const [, file = '', line] = /^(.*?)(?::(\d+))?$/s.exec(source) ?? [];
  const inside = /^(?:\/@fs)?\/workspace\/(.*)/s.exec(file)?.[1];
  const parts = (inside ?? `${cwd}/${file}`).split('/').filter((part) => part && part !== '.');
  if (parts.length === 0 || parts.includes('..')) return null;
  return { path: parts.join('/'), line: Number(line) || undefined };
}
