import { randomUUID } from 'node:crypto';
import { toText } from '../common/fileNames.ts';
import type { LeftAlone } from '../model/chat.ts';
import { type Scope, sameEntry } from '../protocol/snapshotTree.ts';
import type { FileGroup } from '../sandbox/backend.ts';
import type { Handle } from '../sandbox/handle.ts';
import { changesNoData, type DatabaseFiles, findDatabases } from './databases.ts';
import { compare, type Difference } from './difference.ts';
import type { Objects } from './objects.ts';
import { restore } from './restore.ts';

export interface Unit extends FileGroup {
  /** `false` if it will be left as it is, having changed since or being restored already. */
  willChange(): Promise<boolean>;
}

export interface ApplyOptions {
  /** Paths that stay as they are, each with the rest of its database. */
  spared?: string[];
  /** Is asked before anything changes. Gives the units that a program has in use. */
  findInUse?(units: Unit[]): Promise<Unit[]>;
}

const differs = ({ from, to }: Difference) => !sameEntry(from, to);
const isFileChange = ({ from, to }: Difference) => [from, to].some((each) => each && each.kind !== 'folder');
const goesFirst = ({ from, to }: Difference) =>
  from && (!to || (from.kind === 'folder') !== (to.kind === 'folder'));
const changesOf = ({ members }: DatabaseFiles) =>
  members.filter((each) => differs(each) && !changesNoData(each));

/** The guest's operations on the files of one scope. */
class Replacer {
  constructor(
    private readonly objects: Objects,
    private readonly handle: Handle,
    private readonly scope: Pick<Scope, 'root' | 'maxFileBytes' | 'exact'>,
  ) {}

  /** Gives for each difference whether it was made. */
  async files(differences: Difference[]): Promise<boolean[]> {
    const { root, ...inUse } = this.scope;
    const left = await restore(this.objects, { handle: this.handle, root, inUse }, differences);
    return left.map((paths) => paths.length === 0);
  }

  async isUnchanged(database: DatabaseFiles): Promise<boolean> {
    return (await this.handle.call('snapshot.checkDatabase', { ...this.scope, ...database })).result;
  }

  /** All new contents are written beside their files first, so that a full disk leaves the database as it was. */
  async database({ folder, members }: DatabaseFiles): Promise<boolean> {
    const staged = members.map((each) => ({
      ...each,
      draft: each.to && differs(each) ? each.path.replace(/[^/]*$/, `.berth-${randomUUID()}~`) : undefined,
    }));
    const drafts = staged.flatMap(({ draft, to }) => (draft ? { path: draft, from: null, to } : []));
    let done = false;
    try {
      if ((await this.files(drafts)).includes(false)) return false;
      const input = { ...this.scope, folder, members: staged };
      done = (await this.handle.call('snapshot.swapDatabase', input)).result;
      return done;
    } finally {
      if (!done) await this.files(drafts.map(({ path, to }) => ({ path, from: to, to: null })));
    }
  }
}

/**
 * Changes what differs between two snapshots, and only where the sandbox still has it as the first does. Each
 * file is replaced atomically, and each database as one. Running it again finishes an interrupted run.
 */
export async function apply(
  objects: Objects,
  handle: Handle,
  { root, maxFileBytes, exact }: Scope,
  [fromTree, toTree]: [string, string],
  options: ApplyOptions = {},
): Promise<LeftAlone> {
  const replacer = new Replacer(objects, handle, { root, maxFileBytes, exact });
  const left = { changed: new Set<string>(), unkept: new Set<string>(), inUse: new Set<string>() };
  const leave = (why: keyof typeof left, differences: Difference[]) => {
    for (const { path } of differences) left[why].add(path);
  };
  const spared = new Set(options.spared);
  const all = await compare(objects, fromTree, toTree);
  const found = await findDatabases(objects, fromTree, toTree, all);

  let databases: DatabaseFiles[] = [];
  for (const database of found) {
    const changes = changesOf(database);
    if (changes.length === 0 || changes.some(({ path }) => spared.has(path))) continue;
    if (changes.some(({ to }) => to?.kind === 'unkept')) leave('unkept', changes);
    else if (await replacer.isUnchanged(database)) databases.push(database);
    else leave('changed', changes);
  }
  const inDatabase = new Set(found.flatMap(({ members }) => members.map(({ path }) => path)));
  const others = all.filter(
    (each) => !spared.has(each.path) && !(inDatabase.has(each.path) && isFileChange(each)),
  );
  leave(
    'unkept',
    others.filter(({ to }) => to?.kind === 'unkept'),
  );
  let plain = others.filter(({ to }) => to?.kind !== 'unkept');

  const units = [
    ...databases.map(({ members }) => ({
      paths: members.map(({ path }) => path),
      database: true,
      changes: changesOf({ members }),
      willChange: async () =>
        !(await replacer.isUnchanged({ members: members.map((each) => ({ ...each, from: each.to })) })),
    })),
    ...plain.filter(isFileChange).map((each) => ({
      paths: [each.path],
      database: false,
      changes: [each],
      willChange: () => replacer.isUnchanged({ members: [{ ...each, to: each.from }] }),
    })),
  ];
  const inUse = new Set(await options.findInUse?.(units));
  for (const unit of units) if (inUse.has(unit) && (await unit.willChange())) leave('inUse', unit.changes);
  const busy = new Set([...inUse].flatMap(({ paths }) => paths));
  databases = databases.filter(({ members }) => !members.some(({ path }) => busy.has(path)));
  plain = plain.filter(({ path }) => !left.inUse.has(path));

  const replace = async (differences: Difference[]) => {
    const made = await replacer.files(differences);
    for (const [index, { path }] of differences.entries()) left.changed[made[index] ? 'delete' : 'add'](path);
  };
  const swap = async (database: DatabaseFiles) => {
    if (!(await replacer.database(database))) leave('changed', changesOf(database));
  };
  // A database that goes must not hold up the removal of its folder, and one that comes needs its folder.
  const goes = ({ members }: DatabaseFiles) => members.every(({ to }) => !to);
  for (const database of databases) if (goes(database)) await swap(database);
  await replace([
    ...plain
      .filter(goesFirst)
      .map((each) => ({ ...each, to: null }))
      .reverse(),
    ...plain.filter(({ to }) => to).map((each) => (goesFirst(each) ? { ...each, from: null } : each)),
  ]);
  for (const database of databases) if (!goes(database)) await swap(database);
  if (databases.some(({ folder }) => folder))
    await replace(plain.filter(({ from, to }) => from?.kind === 'folder' && !to).reverse());

  const named = (paths: Set<string>) => [...paths].sort().map(toText);
  return {
    changed: named(left.changed),
    unkept: named(left.unkept),
    ...(left.inUse.size > 0 && { inUse: named(left.inUse) }),
  };
}
