import { readdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';

const MAX_SUGGESTIONS = 50;

/** Folders that complete a typed path, for a browser, which has no folder dialog that gives a path. */
export async function completeFolder(typed: string): Promise<string[]> {
  const text = (typed || '~/').replace(/^~(?=$|[\\/])/, homedir);
  if (!path.isAbsolute(text)) return [];
  const [parent, start] = /[\\/]$/.test(text)
    ? [text, '']
    : [path.dirname(text), path.basename(text).toLowerCase()];
  const entries = await readdir(parent, { withFileTypes: true }).catch(() => []);
  return entries
    .filter((entry) => entry.isDirectory() && entry.name.toLowerCase().startsWith(start))
    .filter((entry) => start.startsWith('.') || !entry.name.startsWith('.'))
    .map((entry) => path.join(parent, entry.name))
    .sort()
    .slice(0, MAX_SUGGESTIONS);
}
