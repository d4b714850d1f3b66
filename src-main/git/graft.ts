import { BerthError } from '../common/errors.ts';
import { nulFields } from '../files/names.ts';
import { stoodInFor } from './base.ts';
import type { Quarantine } from './quarantine.ts';

/** The tree of `outer` with `tree` as its folder `prefix`. */
export async function graftTree(
  store: Quarantine,
  outer: string,
  prefix: string,
  tree: string,
): Promise<string> {
  if (!prefix) return tree;
  const [first = '', rest = ''] = prefix.split(/\/(.*)/s);
  const ending = `\t${Buffer.from(first).toString('latin1')}`;
  const rows = nulFields(await store.bytes(['ls-tree', '-z', outer]));
  const others = rows.filter((row) => row.slice(row.indexOf('\t')) !== ending);
  const inner = await graftTree(store, `${await store.resolve(`${outer}:${first}`)}`, rest, tree);
  return store.text(
    ['mktree', '-z'],
    Buffer.from([...others, `040000 tree ${inner}${ending}`, ''].join('\0'), 'latin1'),
  );
}

/**
 * The clone of a subfolder has only that folder. This makes each of its commits anew, with the same author,
 * date and message, as a commit of the whole repository. Gives the new id of each old one.
 */
export async function graftCommits(
  store: Quarantine,
  prefix: string,
  tips: string[],
): Promise<Map<string, string>> {
  const grafted = new Map<string, string>();
  /** For each commit, the project's commit that supplies everything outside the folder. */
  const outers = new Map<string, string>();
  for (const row of (await store.text(['rev-list', '--reverse', '--topo-order', '--parents', ...tips])).split(
    '\n',
  )) {
    const [id = '', ...parents] = row.split(' ');
    const [head = '', message = ''] = (await store.bytes(['cat-file', 'commit', id]))
      .toString('latin1')
      .split(/\n\n(.*)/s);
    const tree = /^tree (\w+)/.exec(head)?.[1] ?? '';
    const real = stoodInFor(message);
    if (real && (await store.resolve(`${real}:${prefix}`)) === tree) {
      grafted.set(id, real);
      outers.set(id, real);
      continue;
    }
    let outer: string | undefined;
    for (const candidate of parents.map((parent) => outers.get(parent) ?? '')) {
      if (!outer || (await store.try(['merge-base', '--is-ancestor', candidate, outer])).code !== 0)
        outer = candidate;
    }
    if (!outer)
      throw new BerthError(
        'project',
        "The session's history does not start from a commit that the project has.",
      );
    const lines = [
      `tree ${await graftTree(store, outer, prefix, tree)}`,
      ...parents.map((parent) => `parent ${grafted.get(parent)}`),
      ...head.split('\n').filter((line) => /^(author|committer|encoding) /.test(line)),
    ];
    grafted.set(
      id,
      await store.text(
        ['hash-object', '-w', '-t', 'commit', '--stdin'],
        Buffer.from(`${lines.join('\n')}\n\n${message}`, 'latin1'),
      ),
    );
    outers.set(id, outer);
  }
  return grafted;
}
