import { readdir, rm } from 'node:fs/promises';
import path from 'node:path';
import { app, type Session, session } from 'electron';
import { nullIfMissing } from '../common/errors.ts';
import { partitionFor } from './urls.ts';

const opened = new Map<string, Session>();

/** A session's cookies and storage. Chromium writes them out only now and then, and so would lose a fresh login. */
export function storageOf(slug: string): Session {
  const known = opened.get(slug);
  if (known) return known;
  const storage = session.fromPartition(partitionFor(slug));
  opened.set(slug, storage);
  storage.cookies.on('changed', () => void storage.cookies.flushStore().catch(() => {}));
  app.on('before-quit', () => storage.flushStorageData());
  return storage;
}

/** Removes what the pages of deleted sessions had stored. */
export async function keepStorageOf(slugs: string[]): Promise<void> {
  const folder = path.join(app.getPath('userData'), 'Partitions');
  for (const name of (await readdir(folder).catch(nullIfMissing)) ?? []) {
    const slug = /^preview-(.+)/.exec(name)?.[1];
    if (!slug || slugs.includes(slug)) continue;
    // Chromium holds the files of one that it has opened, so its folder goes at the next start.
    const storage = opened.get(slug);
    if (storage) await Promise.all([storage.clearStorageData(), storage.clearCache()]);
    else await rm(path.join(folder, name), { recursive: true, force: true });
  }
}
