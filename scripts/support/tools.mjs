// What the longer commands share: running programs, and getting peers and other engines into the user's cache.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { cacheFolder } from '../setup/node.mjs';

export const ROOT = path.join(import.meta.dirname, '..', '..');
export const CACHE = cacheFolder(process.platform, process.env, homedir());

/** Runs a program with its output on standard error, and throws if it fails. */
export function must(file, args, options = {}) {
  const { status, error } = spawnSync(file, args, { stdio: ['ignore', 2, 2], ...options });
  if (status !== 0) throw error ?? new Error(`${file} ${args.join(' ')} ended with code ${status}.`);
}

export const succeeds = (file, args, options = {}) =>
  spawnSync(file, args, { stdio: 'ignore', ...options }).status === 0;

/** The folder of a conda-forge package, installed on first use. */
export function condaPackage(spec, program) {
  const prefix = path.join(CACHE, spec.replace('=', '-'));
  if (!existsSync(path.join(prefix, 'bin', program))) {
    must('micromamba', [
      'create',
      '--quiet',
      '--yes',
      '--prefix',
      prefix,
      '--override-channels',
      '--channel',
      'conda-forge',
      spec,
    ]);
  }
  return prefix;
}
