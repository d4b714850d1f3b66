import type { Unsaved } from '../../src-main/store/unsaved.ts';
import { api, problemOf } from '../api/client.ts';

/** A crash loses at most this much typing. A huge file waits longer, since all of it is sent. */
const KEEP_AFTER_MS = 150;
const CHARS_PER_EXTRA_MS = 5000;
const RETRY_MS = 2000;

interface Pending {
  id: string;
  path: string;
  unsaved: Unsaved | null;
}

/** What Berth's database does not have yet. */
const pending = new Map<string, Pending>();
let scheduled = false;

const keyOf = (id: string, path: string) => `unsaved/${id}/${path}`;

function schedule(ms: number): void {
  if (scheduled || pending.size === 0) return;
  scheduled = true;
  setTimeout(async () => {
    let next = KEEP_AFTER_MS;
    for (const [key, sent] of [...pending]) {
      // A session that was deleted has nothing left to keep.
      const kept = await api.files.keepUnsaved.mutate(sent).then(
        () => true,
        (error) => problemOf(error).code === 'not-found',
      );
      next = Math.max(next, kept ? (sent.unsaved?.text.length ?? 0) / CHARS_PER_EXTRA_MS : RETRY_MS);
      if (!kept || pending.get(key) !== sent) continue;
      pending.delete(key);
      localStorage.removeItem(key);
    }
    scheduled = false;
    schedule(next);
  }, ms);
}

/** `null` forgets it. */
export function keepUnsaved(id: string, path: string, unsaved: Unsaved | null): void {
  pending.set(keyOf(id, path), { id, path, unsaved });
  schedule(unsaved ? KEEP_AFTER_MS + unsaved.text.length / CHARS_PER_EXTRA_MS : 0);
}

export async function recoverUnsaved(id: string, path: string): Promise<Unsaved | null> {
  const newer = pending.get(keyOf(id, path));
  return newer ? newer.unsaved : api.files.unsaved.query({ id, path });
}

export async function unsavedPaths(id: string): Promise<string[]> {
  const newer = [...pending.values()].filter((each) => each.id === id);
  const stored = (await api.files.unsavedPaths.query({ id })).filter(
    (path) => !newer.some((each) => each.path === path),
  );
  return [...stored, ...newer.filter((each) => each.unsaved).map((each) => each.path)];
}

/** A page that is closing can send nothing more, so the last keystrokes wait in the browser for the next one. */
function park(event: Event): void {
  try {
    for (const [key, each] of pending) localStorage.setItem(key, JSON.stringify(each));
  } catch {
    event.preventDefault();
  }
}
addEventListener('beforeunload', park);
addEventListener('pagehide', park);

for (const key of Object.keys(localStorage))
  if (key.startsWith('unsaved/')) pending.set(key, JSON.parse(localStorage.getItem(key) ?? ''));
schedule(0);
