import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { readdir, rm, stat } from 'node:fs/promises';
import path from 'node:path';
import { promisify } from 'node:util';
import { BerthError, nullIfMissing } from '../common/errors.ts';
import { nameToBytes, nameToText } from '../common/fileNames.ts';
import { Queue } from '../common/queue.ts';
import { WORKSPACE } from '../protocol/layout.ts';
import { hashOf, SMALL_FILE_BYTES } from './entries.ts';
import type { Handlers } from './operation.ts';
import { ifPermitted } from './permitted.ts';
import { alsoWatch } from './watch.ts';
import { workspacePath } from './workspacePath.ts';

const saves = new Queue();

const notAFile = (name: string) => new BerthError('invalid', `"${name}" is not a regular file.`);

function open(file: Buffer, flags: fs.OpenMode, mode?: number) {
  const fd = fs.openSync(file, flags, mode);
  return { fd, [Symbol.dispose]: () => fs.closeSync(fd) };
}

export const fileHandlers = {
  async 'files.list'({ path: name }) {
    const folder = await workspacePath(name);
    alsoWatch(folder);
    const entries = await readdir(nameToBytes(folder), { withFileTypes: true, encoding: 'buffer' });
    return Promise.all(
      entries.map(async (entry) => {
        const [own, link] = [nameToText(entry.name), entry.isSymbolicLink()];
        const target = link ? await stat(nameToBytes(path.join(folder, own))).catch(() => null) : entry;
        return { name: own, folder: target?.isDirectory() ?? false, link };
      }),
    );
  },

  async 'files.read'({ path: name, maxBytes }, io) {
    const real = await workspacePath(name);
    alsoWatch(path.dirname(real));
    // Non-blocking, or opening a named pipe would never return.
    using file = open(nameToBytes(real), fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
    const stats = fs.fstatSync(file.fd);
    if (!stats.isFile()) throw notAFile(name);
    if (stats.size > maxBytes) {
      throw new BerthError('too-large', `"${name}" is larger than ${maxBytes / 1024 / 1024} MB.`);
    }
    await io.write(
      stats.size <= SMALL_FILE_BYTES ? fs.readFileSync(file.fd) : await promisify(fs.readFile)(file.fd),
    );
  },

  async 'files.write'({ path: name, ifMatch }, io) {
    const real = await workspacePath(name);
    const file = nameToBytes(real);
    await saves.run(async () => {
      const before = await Promise.try(() => fs.statSync(file)).catch(nullIfMissing);
      if (before && !before.isFile()) throw notAFile(name);
      const what = ifMatch === null ? 'exists already' : 'has changed since it was loaded';
      const stale = () => new BerthError('stale', `"${name}" ${what}, so it was not saved.`);
      if (ifMatch && !before) throw stale();
      if (!before) fs.mkdirSync(nameToBytes(path.dirname(real)), { recursive: true });
      const temporary = nameToBytes(path.join(path.dirname(real), `.berth-${randomUUID()}~`));
      try {
        using draft = open(temporary, 'wx', before ? 0o600 : 0o666);
        for await (const chunk of io.body) {
          if (chunk.length <= SMALL_FILE_BYTES) fs.writeFileSync(draft.fd, chunk);
          else await promisify(fs.writeFile)(draft.fd, chunk);
        }
        if (before) {
          // Only root may give a file away; anyone else is the owner already.
          await Promise.try(() => fs.fchownSync(draft.fd, before.uid, before.gid)).catch(() => {});
          ifPermitted(() => fs.fchmodSync(draft.fd, before.mode));
        }
        await promisify(fs.fdatasync)(draft.fd);
        // Checked last, which leaves another writer the least time to come between.
        if (ifMatch !== undefined && ifMatch !== (await hashOf(file).catch(nullIfMissing))) throw stale();
        fs.renameSync(temporary, file);
      } catch (error) {
        await rm(temporary, { force: true });
        throw error;
      }
    }, real);
    return path.relative(WORKSPACE, real);
  },
} satisfies Partial<Handlers>;
