import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { Handle } from '../sandbox/handle.ts';
import { changesNoData, type Database, findDatabases } from './databases.ts';
import { compare, type Difference } from './difference.ts';
import type { Objects } from './objects.ts';
import { contentsOf } from './rebuild.ts';
import { type Scope, sameEntry, toText } from './tree.ts';

/** The paths that `apply` did not bring back. */
export interface LeftAlone {
  /** They are no longer as the first tree has them, or belong to a database that is not. */
  changed: string[];
  /** Their contents were never recorded. */
  unkept: string[];
  /** A program has them open, and would go on writing to a deleted file. */
  inUse?: string[];
}

/** Files that are replaced together or not at all: one file, or those of a database. */
export interface Unit {
  paths: string[];
  database: boolean;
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
const changesOf = ({ members }: Database) => members.filter((each) => differs(each) && !changesNoData(each));

/** The guest's operations on the files of one scope. */
class Replacer {
  constructor(
    private readonly objects: Objects,
    private readonly handle: Handle,
    private readonly scope: Pick<Scope, 'root' | 'maxFileBytes' | 'exact'>,
  ) {}

  async file({ way, from, to }: Difference): Promise<boolean> {
    const { objects } = this;
    // A damaged record is found before the file is touched.
    if (to?.kind === 'pieces') for await (const _ of contentsOf(objects, to));
    const body =
      to?.kind === 'pieces'
        ? contentsOf(objects, to)
        : to?.kind === 'file'
          ? await objects.blob(to.ref)
          : undefined;
    const input = { ...this.scope, way, from, to };
    return (await this.handle.call('snapshot.replace', input, z.boolean(), { body })).result;
  }

  async isUnchanged(database: Database): Promise<boolean> {
    return (await this.handle.call('snapshot.checkDatabase', { ...this.scope, ...database }, z.boolean()))
      .result;
  }

  /** All new contents are written beside their files first, so that a full disk leaves the database as it was. */
  async database({ folder, members }: Database): Promise<boolean> {
    const staged = members.map((each) => ({
      ...each,
      draft: each.to && differs(each) ? each.way.replace(/[^/]*$/, `.berth-${randomUUID()}~`) : undefined,
    }));
    let done = false;
    try {
      for (const { draft, to } of staged)
        if (draft && !(await this.file({ way: draft, from: null, to }))) return false;
      const input = { ...this.scope, folder, members: staged };
      done = (await this.handle.call('snapshot.swapDatabase', input, z.boolean())).result;
      return done;
    } finally {
      for (const { draft, to } of done ? [] : staged)
        if (draft) await this.file({ way: draft, from: to, to: null });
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
    for (const { way } of differences) left[why].add(way);
  };
  const spared = new Set(options.spared);
  const all = await compare(objects, fromTree, toTree);
  const found = await findDatabases(objects, fromTree, toTree, all);

  let databases: Database[] = [];
  for (const database of found) {
    const changes = changesOf(database);
    if (changes.length === 0 || changes.some(({ way }) => spared.has(way))) continue;
    if (changes.some(({ to }) => to?.kind === 'unkept')) leave('unkept', changes);
    else if (await replacer.isUnchanged(database)) databases.push(database);
    else leave('changed', changes);
  }
  const inDatabase = new Set(found.flatMap(({ members }) => members.map(({ way }) => way)));
  const others = all.filter(
    (each) => !spared.has(each.way) && !(inDatabase.has(each.way) && isFileChange(each)),
  );
  leave(
    'unkept',
    others.filter(({ to }) => to?.kind === 'unkept'),
  );
  let plain = others.filter(({ to }) => to?.kind !== 'unkept');

  const units = [
    ...databases.map(({ members }) => ({
      paths: members.map(({ way }) => way),
      database: true,
      changes: changesOf({ members }),
      willChange: async () =>
        !(await replacer.isUnchanged({ members: members.map((each) => ({ ...each, from: each.to })) })),
    })),
    ...plain.filter(isFileChange).map((each) => ({
      paths: [each.way],
      database: false,
      changes: [each],
      willChange: () => replacer.isUnchanged({ members: [{ ...each, to: each.from }] }),
    })),
  ];
  const inUse = new Set(await options.findInUse?.(units));
  for (const unit of units) if (inUse.has(unit) && (await unit.willChange())) leave('inUse', unit.changes);
  const busy = new Set([...inUse].flatMap(({ paths }) => paths));
  databases = databases.filter(({ members }) => !members.some(({ way }) => busy.has(way)));
  plain = plain.filter(({ way }) => !left.inUse.has(way));

  const replace = async (difference: Difference) => {
    if (await replacer.file(difference)) left.changed.delete(difference.way);
    else left.changed.add(difference.way);
  };
  const swap = async (database: Database) => {
    if (!(await replacer.database(database))) leave('changed', changesOf(database));
  };
  // A database that goes must not hold up the removal of its folder, and one that comes needs its folder.
  const goes = ({ members }: Database) => members.every(({ to }) => !to);
  for (const database of databases) if (goes(database)) await swap(database);
  for (const each of plain.toReversed()) if (goesFirst(each)) await replace({ ...each, to: null });
  for (const each of plain) if (each.to) await replace(goesFirst(each) ? { ...each, from: null } : each);
  for (const database of databases) if (!goes(database)) await swap(database);
  if (databases.some(({ folder }) => folder))
    for (const each of plain.toReversed()) if (each.from?.kind === 'folder' && !each.to) await replace(each);

  const named = (paths: Set<string>) => [...paths].sort().map(toText);
  return {
    changed: named(left.changed),
    unkept: named(left.unkept),
    ...(left.inUse.size > 0 && { inUse: named(left.inUse) }),
  };
}
