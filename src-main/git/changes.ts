import { nulFields, toText } from '../common/fileNames.ts';
import { shouldYield, yieldToEventLoop } from '../common/pace.ts';

export const MODE = {
  none: '000000',
  file: '100644',
  executable: '100755',
  link: '120000',
  submodule: '160000',
} as const;

export const isRegular = (mode: string | undefined): boolean =>
  mode === MODE.file || mode === MODE.executable;

export type ChangeKind = 'added' | 'modified' | 'deleted' | 'renamed' | 'untracked' | 'conflict';

/** One side of a change. An `id` of `null` stands for the working file. */
export interface Version {
  mode: string;
  id: string | null;
}

/** `null` where there is no file. */
export interface Sides {
  before: Version | null;
  after: Version | null;
}

export interface Change extends Sides {
  kind: ChangeKind;
  path: string;
  oldPath?: string;
  /** For a conflict or a submodule: what is the matter. */
  note?: string;
}

const KINDS: Record<string, ChangeKind> = { A: 'added', C: 'added', D: 'deleted', R: 'renamed' };

const CONFLICTS: Record<string, string> = {
  UU: 'Changed on both sides',
  AA: 'Added on both sides',
  DD: 'Deleted on both sides',
  UD: 'Changed here, deleted there',
  DU: 'Deleted here, changed there',
  AU: 'Added here',
  UA: 'Added there',
};

const version = (mode: string = MODE.none, id?: string): Version | null =>
  mode === MODE.none ? null : { mode, id: id && /[^0]/.test(id) ? id : null };

function change(
  letter: string,
  path: string,
  oldPath: string | undefined,
  before: Version | null,
  after: Version | null,
): Change {
  return { kind: KINDS[letter] ?? 'modified', path, ...(letter === 'R' && { oldPath }), before, after };
}

/** Splits off `count` words. The rest is a path, which may hold spaces. */
function words(row: string, count: number): [string[], string] {
  const parts = row.split(' ');
  return [parts.slice(0, count), toText(parts.slice(count).join(' '))];
}

/** Reads `git status --porcelain=v2 --branch -z`. */
export async function parseStatus(output: Buffer) {
  const headers: Record<string, string> = {};
  const [staged, unstaged] = [[], []] as [Change[], Change[]];
  const fields = nulFields(output).values();
  for (const row of fields) {
    if (shouldYield()) await yieldToEventLoop();
    if (row[0] === '#') {
      const [[, name = ''], value] = words(row, 2);
      headers[name] = value;
    } else if (row[0] === '?') {
      // Only a repository within this one is listed as a folder.
      const mode = row.endsWith('/') ? MODE.submodule : MODE.file;
      unstaged.push({
        kind: 'untracked',
        path: toText(row.slice(2).replace(/\/$/, '')),
        before: null,
        after: version(mode),
      });
    } else if (row[0] === 'u') {
      const [[, letters = '', , , ourMode, , workMode, , ourId], path] = words(row, 10);
      unstaged.push({
        kind: 'conflict',
        path,
        before: version(ourMode, ourId),
        after: version(workMode),
        note: CONFLICTS[letters],
      });
    } else if (row[0] === '1' || row[0] === '2') {
      const [[, letters = '', inner = '', headMode, indexMode, workMode, headId, indexId], path] = words(
        row,
        row[0] === '1' ? 8 : 9,
      );
      const oldPath = row[0] === '2' ? toText(fields.next().value ?? '') : undefined;
      const [inIndex = '.', inWork = '.'] = letters;
      const index = version(indexMode, indexId);
      if (inIndex !== '.') staged.push(change(inIndex, path, oldPath, version(headMode, headId), index));
      const note = /^S.(M|.U)/.test(inner) ? { note: 'It has uncommitted changes inside' } : {};
      if (inWork !== '.')
        unstaged.push({ ...change(inWork, path, oldPath, index, version(workMode)), ...note });
    }
  }
  const head = headers['branch.oid'];
  return {
    head: head === '(initial)' ? null : (head ?? null),
    branch: headers['branch.head'] === '(detached)' ? null : (headers['branch.head'] ?? null),
    staged,
    unstaged,
  };
}

/** Reads `git diff --raw -z`, with the counts of `--numstat` where they follow. A binary file has none. */
export async function parseRawDiff(output: Buffer) {
  const changes = new Map<string, Change & { added?: number; removed?: number }>();
  const fields = nulFields(output).values();
  const nextName = () => toText(fields.next().value ?? '');
  for (const row of fields) {
    if (shouldYield()) await yieldToEventLoop();
    if (row[0] === ':') {
      const [oldMode, newMode, oldId, newId, [letter = ''] = ''] = row.slice(1).split(' ');
      const oldPath = 'RC'.includes(letter) ? nextName() : undefined;
      const path = nextName();
      changes.set(path, change(letter, path, oldPath, version(oldMode, oldId), version(newMode, newId)));
    } else {
      const [, added, removed, name] = /^(\S+)\t(\S+)\t(.*)$/s.exec(row) ?? [];
      if (!name) nextName();
      const counted = changes.get(name ? toText(name) : nextName());
      if (counted && added !== '-')
        Object.assign(counted, { added: Number(added), removed: Number(removed) });
    }
  }
  return [...changes.values()];
}
