import { readdir } from 'node:fs/promises';
import path from 'node:path';
import { WORKSPACE } from '../protocol/layout.ts';
import type { Handlers } from './operation.ts';

/** Folders that are meant to be served, and those that the share rules refuse by their path. */
const SKIPPED = /^(public|static|uploads|node_modules|\..*)$/;

export const shareHandlers = {
  async 'share.fileNames'() {
    const names = new Set<string>();
    const walk = async (folder: string): Promise<void> => {
      for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
        if (!entry.isDirectory()) names.add(entry.name);
        else if (!SKIPPED.test(entry.name)) await walk(path.join(folder, entry.name));
      }
    };
    await walk(WORKSPACE);
    return [...names];
  },
} satisfies Partial<Handlers>;
