import { createReadStream } from 'node:fs';
import { readFile, realpath, stat } from 'node:fs/promises';
import path from 'node:path';
import { text as readText } from 'node:stream/consumers';
import { BerthError, nullIfMissing } from '../common/errors.ts';
import { pathBelow } from '../common/paths.ts';

/** Far above any real settings file or manifest. */
const MAX_SETTINGS_BYTES = 1024 * 1024;

/** The real path of a project's file, or `null` if there is none. A project's files cannot point out of it. */
export async function projectFile(project: string, name: string): Promise<string | null> {
  const real = await realpath(path.join(project, name)).catch(nullIfMissing);
  if (real === null || pathBelow(project, real) !== null) return real;
  throw new BerthError('project', `"${name}" is a link to outside the project, so Berth does not read it.`);
}

export async function readProjectText(project: string, name: string): Promise<string | null> {
  const file = await projectFile(project, name);
  if (file === null) return null;
  const stats = await stat(file);
  if (!stats.isFile() || stats.size > MAX_SETTINGS_BYTES) {
    throw new BerthError('project', `"${name}" must be a file of at most 1 MB.`);
  }
  const text = new TextDecoder().decode(await readFile(file));
  if (/[\0\ufffd]/.test(text)) {
    throw new BerthError('project', `"${name}" is not UTF-8 text.`, {
      fix: 'Save it with the UTF-8 encoding.',
    });
  }
  return text;
}

const HEAD_BYTES = 64 * 1024;

/** The start of a file of any size, such as a lockfile, or '' if there is none. */
export async function readProjectHead(project: string, name: string): Promise<string> {
  const file = await projectFile(project, name);
  return file && (await stat(file)).isFile() ? readText(createReadStream(file, { end: HEAD_BYTES })) : '';
}
