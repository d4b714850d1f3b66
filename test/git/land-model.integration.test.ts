import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { problemOfCall } from '../../src-main/api/client.ts';
import { useBerth } from '../support/berth.ts';
import { git, makeProject, writeFiles } from '../support/project.ts';

/*
 * Random work on both sides, checked after each landing against the four rules in docs/landing.md. Every line that is
 * written is a new word that says whose it is, so that a file tells where each of its lines came from.
 */

const berth = useBerth();
const RUNS = Number(process.env.BERTH_LANDING_RUNS ?? 2);

const FILES = ['a.txt', 'b.txt'];
/** The line of each file that a side writes to. Those between them keep git's merges apart. */
const LINE = { carried: 0, user: 3, session: 6 };
const withLine = (text, line, word) => text.split('\n').with(line, word).join('\n');
const BASE = '0\n1\n2\n3\n4\n5\n6\n7\n';

const file = fc.constantFrom(...FILES);
const change = fc.oneof(
  { weight: 3, arbitrary: fc.tuple(fc.constant('session edits'), file) },
  fc.tuple(fc.constantFrom('user edits', 'user withdraws', 'user undoes'), file),
  ...[
    ['session adds', 'session commits'],
    ['session stashes', 'session switches', 'session resets'],
    ['user commits', 'user stashes', 'user switches'],
  ].map((names) => fc.tuple(fc.constantFrom(...names))),
);
const round = fc.tuple(
  fc.array(change, { minLength: 1, maxLength: 4 }),
  fc.constantFrom('branch', 'apply'),
  fc.boolean(),
);

const filesIn = (folder) =>
  Object.fromEntries(
    readdirSync(folder)
      .filter((name) => name.endsWith('.txt'))
      .map((name) => [name, readFileSync(path.join(folder, name), 'utf8')]),
  );
const filesAt = (project, commit) =>
  Object.fromEntries(
    git(project, 'ls-tree', '--name-only', commit)
      .split('\n')
      .map((name) => [name, git(project, 'show', `${commit}:${name}`)]),
  );
/** As `file: word`. */
const wordsOf = (files, side) =>
  Object.entries(files)
    .flatMap(([name, text]) =>
      (text.match(new RegExp(`^${side}-\\d+`, 'gm')) ?? []).map((word) => `${name}: ${word}`),
    )
    .sort();
const fileOf = (word) => word.split(':')[0];

async function play(rounds) {
  const project = makeProject(Object.fromEntries(FILES.map((name) => [name, BASE])));
  const base = git(project, 'rev-parse', 'HEAD');
  writeFiles(
    project,
    Object.fromEntries(FILES.map((name) => [name, withLine(BASE, LINE.carried, 'carried-0')])),
  );
  writeFiles(project, { 'untracked.txt': 'private-0\n' });
  const { id, branch, workspace } = await berth.open(project);
  let count = 0;
  const write = (name, line, word) => {
    const target = path.join(project, name);
    writeFileSync(target, withLine(readFileSync(target, 'utf8'), line, word));
  };
  const actions = {
    'session edits': (name) => berth.sh(id, `sed -i '${LINE.session + 1}s/.*/session-${++count}/' ${name}`),
    'session adds': () => berth.sh(id, `echo session-${++count} > new-${count}.txt`),
    'session commits': () => berth.sh(id, 'git add -A; git commit -q --allow-empty -m Work'),
    'session stashes': () => berth.sh(id, 'git stash -q'),
    'session switches': () => berth.sh(id, `git stash -q; git checkout -qb other-${++count} ${base}`),
    'session resets': () => berth.sh(id, `git reset -q --hard ${base}`),
    'user edits': (name) => write(name, LINE.user, `user-${++count}`),
    'user withdraws': (name) => write(name, LINE.carried, `${LINE.carried}`),
    'user undoes': (name) => write(name, LINE.session, `${LINE.session}`),
    'user commits': () => git(project, 'commit', '--quiet', '--all', '--allow-empty', '-m', 'Mine'),
    'user stashes': () => git(project, 'stash', '--quiet'),
    'user switches': () => {
      git(project, 'stash', '--quiet');
      git(project, 'checkout', '--quiet', '-b', `mine-${++count}`, base);
    },
  };
  const landedFiles = () => (git(project, 'branch', '--list', branch) ? filesAt(project, branch) : {});

  for (const [changes, how, replace] of rounds) {
    for (const [action, name] of changes) await actions[action](name);
    const [home, landed, session] = [filesIn(project), landedFiles(), filesIn(workspace)];
    const plan = await berth.api.git.planLanding.mutate({ id });
    const problem = await berth.api.git.land
      .mutate({ id, how, replace, expect: plan.stamp })
      .then(() => null, problemOfCall);
    const [homeNow, landedNow] = [filesIn(project), landedFiles()];
    const takenBack = how === 'apply' ? plan.apply.takenBack : plan.takenBack[branch];
    if (problem) {
      // A refusal was foretold, and changes nothing.
      expect(problem.code).toBe('conflict');
      expect((takenBack?.diverged && !replace) || (how === 'apply' && plan.apply.conflicts.length > 0)).toBe(
        true,
      );
      expect([homeNow, landedNow]).toEqual([home, landed]);
      continue;
    }
    const [before, after] = how === 'apply' ? [home, homeNow] : [landed, landedNow];
    const work = wordsOf(session, 'session');

    if (how === 'apply') {
      // 1. The session's work arrives, and nothing else.
      const missing = work.filter((word) => !wordsOf(homeNow, 'session').includes(word));
      expect(plan.apply.edited).toEqual(expect.arrayContaining(missing.map(fileOf)));
      expect([wordsOf(homeNow, 'user'), wordsOf(homeNow, 'private')]).toEqual([
        wordsOf(home, 'user'),
        wordsOf(home, 'private'),
      ]);
      expect(wordsOf(home, 'carried')).toEqual(expect.arrayContaining(wordsOf(homeNow, 'carried')));
      // 4. Nothing of the user's goes unnamed.
      const lost = wordsOf(home, 'carried').filter((word) => !wordsOf(homeNow, 'carried').includes(word));
      expect(plan.apply.replaced).toEqual(expect.arrayContaining(lost.map(fileOf)));
      expect(landedNow).toEqual(landed);
    } else {
      expect(wordsOf(landedNow, 'session')).toEqual(work);
      // 2. Carried lines land only while the user has them, in a commit that was listed.
      const carried = wordsOf(landedNow, 'carried');
      const onMain = git(project, 'branch', '--show-current') === 'main' ? {} : filesAt(project, 'main');
      expect([home, onMain].flatMap((files) => wordsOf(files, 'carried'))).toEqual(
        expect.arrayContaining(carried),
      );
      expect(plan.carried).toEqual(expect.arrayContaining(carried.map(fileOf)));
      expect(git(project, 'log', '--patch', `${base}..${branch}`)).not.toMatch(/private-|user-/);
      const adding = git(project, 'log', '--format=%s', '-Scarried-0', `${base}..${branch}`);
      if (carried.length > 0)
        expect(adding.split('\n').at(-1)).toBe('Uncommitted changes from before the session');
      // 3. It is a sound commit of the user's repository.
      git(project, 'fsck', '--strict', '--no-dangling');
      expect(homeNow).toEqual(home);
    }
    // 4. Landed work that goes, without newer work in its place, was named.
    const stillChanged = new Set(wordsOf(after, 'session').map(fileOf));
    const gone = wordsOf(before, 'session')
      .map(fileOf)
      .filter((name) => !stillChanged.has(name));
    expect(takenBack?.files ?? []).toEqual(expect.arrayContaining(gone));
    expect(existsSync(path.join(project, 'untracked.txt'))).toBe(true);
  }
  await berth.removeSessions();
}

test('random work on both sides lands by the four rules', { timeout: 60_000 * RUNS }, async () => {
  await fc.assert(fc.asyncProperty(fc.array(round, { minLength: 7, maxLength: 7 }), play), {
    numRuns: RUNS,
    endOnFailure: true,
  });
});
