import { randomInt } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import path from 'node:path';
import type { Database } from './database.ts';
import { cloneFolder, type Home, lockFile } from './home.ts';
import { HOST_PORTS, PortStore } from './ports.ts';
import type { PreferenceStore } from './preferences.ts';
import { rewriteRecords } from './rewriteRecords.ts';
import type { SessionStore } from './sessions.ts';

/** Where the data folder was when it was last opened. */
export const PLACE_KEY = 'data-folder';

export interface MovedStores {
  home: Home;
  db: Database;
  sessions: SessionStore;
  preferences: PreferenceStore;
}

export const isDataFolder = (folder: string): boolean => existsSync(path.join(folder, 'berth.db'));

/** Replaces whole values, by themselves or as strings in JSON, in all records at once. */
export function replaceEverywhere({ db, sessions }: MovedStores, replacements: Map<string, string>): void {
  const rewrite = (text: string) =>
    replacements.get(text) ??
    text.replace(/"(?:[^"\\]|\\.)*"/g, (quoted) => {
      const replacement = replacements.get(JSON.parse(quoted));
      return replacement === undefined ? quoted : JSON.stringify(replacement);
    });
  db.transaction(() => {
    rewriteRecords(db, rewrite);
    sessions.rewrite(rewrite);
  });
}

/** Points the records of a data folder that was moved or copied at its own workspaces. It needs no Podman. */
export function relocatePaths(stores: MovedStores, hasForeignVolumes: boolean): void {
  const { home, db, sessions, preferences } = stores;
  const known = preferences.get(PLACE_KEY);
  if (known === home.data) return;
  const earlier = new Set(typeof known === 'string' ? [known] : []);
  const replacements = new Map<string, string>();
  for (const { id, workspace } of [...sessions.all(), ...sessions.deleted()]) {
    const own = cloneFolder(home, id);
    if (workspace.kind !== 'clone' || workspace.path === own) continue;
    replacements.set(workspace.path, own);
    earlier.add(path.resolve(workspace.path, '../../..'));
  }
  // Version 0.1.0 left no path where all sessions are in place. A copy's lock file is newer than they are.
  const lockTime = statSync(lockFile(home), { throwIfNoEntry: false })?.ctimeMs ?? Infinity;
  const isCopy =
    earlier.size > 0
      ? [...earlier].some(isDataFolder)
      : hasForeignVolumes && sessions.all().every(({ createdAt }) => createdAt < lockTime);
  db.transaction(() => {
    if (replacements.size > 0) replaceEverywhere(stores, replacements);
    if (isCopy) leaveListenersToOriginal(stores);
    preferences.set(PLACE_KEY, home.data);
  });
}

/** The original's preview addresses and share links must never lead to a copy. */
function leaveListenersToOriginal({ db, sessions, preferences }: MovedStores): void {
  preferences.removeBelow('share/');
  preferences.set('api-port', undefined);
  const ports = new PortStore(db);
  const maps = [...sessions.all(), ...sessions.deleted()].flatMap(({ id }) =>
    ports.of(id).map((map) => ({ id, map })),
  );
  const taken = new Set(maps.map(({ map }) => map.hostPort));
  for (const { id, map } of maps) {
    // The next start maps a plain port again, to a number that it finds free.
    if (!map.byUser && map.kind === 'http' && !map.asLocalhost) {
      ports.remove(id, map.port);
      continue;
    }
    let { hostPort } = map;
    while (taken.has(hostPort)) hostPort = randomInt(HOST_PORTS.from, HOST_PORTS.to);
    taken.add(hostPort);
    ports.put(id, { ...map, hostPort });
  }
}
