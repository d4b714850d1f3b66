import { createReadStream } from 'node:fs';
import { open } from 'node:fs/promises';
import path from 'node:path';
import { BerthError } from '../common/errors.ts';
import { OutputTail } from '../common/outputTail.ts';
import type { Handle } from '../sandbox/handle.ts';
import { gitCommand, gitFailure } from '../sandbox/workspaceGit.ts';
import { lines, sizesOf } from './objects.ts';
import type { Quarantine } from './quarantine.ts';

/** Compressed, for one pack. */
const MAX_PACK_BYTES = 1024 ** 3;

/** Takes objects from a sandbox as a pack, which is data only. git refuses a broken one, or a path like `.git`. */
async function receive(
  handle: Handle,
  folder: string,
  store: Quarantine,
  options: string[],
  wanted: string[],
) {
  const file = path.join(await store.newFolder(), 'incoming');
  let size = 0;
  const stderr = new OutputTail(4000);
  {
    await using pack = await open(file, 'w');
    const command = gitCommand(['git', 'pack-objects', '--quiet', '--stdout', ...options], { folder });
    const code = await handle.run(command, {
      body: Buffer.from(lines(wanted)),
      onOutput(chunk, stream) {
        if (stream === 'stderr') return stderr.add(chunk);
        size += chunk.length;
        if (size <= MAX_PACK_BYTES) return pack.writeFile(chunk);
        throw new BerthError('too-large', `The session's work is over ${MAX_PACK_BYTES / 1024 ** 3} GB.`, {
          fix: 'Ignore or delete its largest files.',
        });
      },
    });
    if (code !== 0) throw gitFailure({ code, stdout: Buffer.alloc(0), stderr: stderr.text });
  }
  // Not --strict, which would also refuse a tree for the large files that stayed behind.
  const checked = await store.try(['index-pack', '--fsck-objects', '--stdin'], createReadStream(file));
  if (checked.code !== 0) {
    throw new BerthError('failed', "git refuses the session's commits, so nothing was landed.", {
      detail: checked.stderr,
    });
  }
}

/** Commits with their trees, but without large files: most of those are the user's own, and never needed. */
export const receiveHistory = (handle: Handle, folder: string, store: Quarantine, revisions: string[]) =>
  receive(handle, folder, store, ['--revs', '--filter=blob:limit=64k'], revisions);

export async function receiveBlobs(handle: Handle, folder: string, store: Quarantine, ids: string[]) {
  const there = await sizesOf(store, ids);
  const missing = [...new Set(ids)].filter((id) => !there.has(id));
  if (missing.length > 0) await receive(handle, folder, store, [], missing);
}
