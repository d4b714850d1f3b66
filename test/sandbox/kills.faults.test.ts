import { readFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { requestBytes } from '../../src-main/api/client.ts';
import { podman, useBerth } from '../support/berth.ts';
import { NO_MODEL, rowsOf, useModel } from '../support/chat.ts';
import { call, say } from '../support/model.ts';
import { git, makeProject } from '../support/project.ts';

const berth = useBerth(NO_MODEL);
const model = useModel(berth);
const project = makeProject({ 'package.json': {}, 'work.txt': 'start' });
const put = (id, body) =>
  requestBytes(berth.address, '/api/file', { id, path: 'work.txt' }, { method: 'PUT', body });
const create = async (folder) =>
  berth.settled((await berth.api.sessions.create.mutate({ folder, yes: true })).id);

/**
 * Each prepares an action, and gives about how long it takes and what must hold after a kill
 * during it. `done` says whether Berth had answered.
 */
const ACTIONS = {
  create: async () => ({ ms: 600, act: () => create(project) }),
  async setup(_, round) {
    const folder = makeProject({
      'package.json': {},
      'berth.json': { setup: `echo ${round} > node_modules/a` },
    });
    return { ms: 2500, act: () => create(folder) };
  },
  async save({ id, workspace }, round) {
    const read = () => readFileSync(path.join(workspace, 'work.txt'), 'utf8');
    const [before, after] = [read(), `${round}\n`.repeat(1_000_000)];
    const check = (done) => expect(read() === after || (!done && read() === before)).toBe(true);
    return { ms: 100, act: () => put(id, Buffer.from(after)), check };
  },
  async turn({ id }, round) {
    model.play(call('run', { command: 'sleep 0.3' }), say('Done.'));
    const text = `Message ${round}`;
    const check = async (done) => {
      if (done) expect((await rowsOf(berth, id)).map((row) => row.text)).toContain(text);
      await expect.poll(async () => berth.api.awake.turnRuns.query({ id })).toBe(false);
    };
    return { ms: 600, act: () => berth.api.agent.send.mutate({ id, text }), check };
  },
  pause: async ({ id }) => ({ ms: 40, act: () => berth.api.sandbox.pause.mutate({ id }) }),
  async rewind({ id, workspace }, round) {
    const [then, now] = [`then ${round}`, `now ${round}`];
    const write = (text) => berth.sh(id, `echo ${text} | tee work.txt node_modules/mark /var/tmp/mark`);
    await write(then);
    const checkpoint = (await berth.api.checkpoints.take.mutate({ id })).id;
    await write(now);
    async function check(done) {
      const found = await berth.sh(id, 'cat work.txt node_modules/mark /var/tmp/mark | uniq');
      expect(done ? [then] : [then, now]).toContain(found);
      const kept = await berth.api.checkpoints.list.query({ id });
      expect(kept.map((each) => each.id)).toContain(checkpoint);
      if (found === now) return;
      await berth.api.checkpoints.rewind.mutate({ id, checkpoint: kept.at(-1).id });
      expect(readFileSync(path.join(workspace, 'work.txt'), 'utf8')).toBe(`${now}\n`);
    }
    return { ms: 1200, act: () => berth.api.checkpoints.rewind.mutate({ id, checkpoint }), check };
  },
  async land({ id }, round) {
    const branch = `landed-${round}`;
    await put(id, Buffer.from(branch));
    async function check() {
      git(project, 'fsck', '--strict');
      if (!git(project, 'branch', '--list', branch))
        await berth.api.git.land.mutate({ id, how: 'branch', branch });
      expect([git(project, 'show', `${branch}:work.txt`), git(project, 'status', '--porcelain')]).toEqual([
        branch,
        '',
      ]);
    }
    return { ms: 400, act: () => berth.api.git.land.mutate({ id, how: 'branch', branch }), check };
  },
  async delete() {
    const { id } = await create(project);
    return { ms: 500, act: () => berth.api.sessions.remove.mutate({ id, force: true }) };
  },
};

/** Each kill meets one action in the main session and, in most rounds, one on another session. */
const IN_MAIN = ['save', 'turn', 'pause', 'rewind', 'land'];
const BESIDE = [['delete'], ['setup'], ['create'], [], [], ['setup'], []];

const KILLS = Number(process.env.BERTH_KILLS ?? IN_MAIN.length);

test(`${KILLS} kills at seeded points lose nothing and leave no orphan`, {
  timeout: KILLS * 60_000,
}, async () => {
  const bystander = podman('volume', 'create');
  onTestFinished(() => void podman('volume', 'rm', bystander));
  const main = await berth.open(project);
  const reached = new Set();
  const points = await fc.sample(fc.noBias(fc.integer({ min: 0, max: 100 })), { numRuns: KILLS });

  for (const [round, percent] of points.entries()) {
    const names = [IN_MAIN[round % IN_MAIN.length], ...BESIDE[round % BESIDE.length]];
    const actions = await Promise.all(names.map((name) => ACTIONS[name](main, round)));
    const elapsed = ({ ms }) => (ms * percent) / 100;
    const killAt = Math.max(...actions.map(elapsed));
    // Not waits for anything: the shorter action starts later, so that the kill comes as far into each.
    const begin = async (action) => {
      await delay(killAt - elapsed(action));
      action.act().then(
        () => (action.done = true),
        () => {},
      );
      await delay(elapsed(action));
    };
    await Promise.all(actions.map(begin));
    await berth.restart('SIGKILL');
    for (const name of names) reached.add(name);

    const where = `${names.join(' and ')} at ${percent}%`;
    await berth.api.sandbox.start.mutate({ id: main.id });
    for (const { check, done } of actions)
      await Promise.try(() => check?.(done)).catch((error) => expect.fail(`${where}: ${error.stack}`));
    expect(await berth.sh(main.id, 'ls -A | grep -v "^.git$" | xargs'), where).toBe(
      'node_modules package.json work.txt',
    );
    // Whatever else is listed can be started, and deleted.
    for (const { id } of await berth.api.sessions.list.query()) {
      if (id === main.id) continue;
      const problem = await berth.api.sandbox.start.mutate({ id }).catch((error) => error.message);
      expect(problem ?? 'started', where).toMatch(/^started$|being deleted|no session/);
      await berth.api.sessions.remove.mutate({ id, force: true }).catch(() => {});
    }
    await expect
      .poll(() => Object.values(berth.resources()).map((each) => each.length), { message: where })
      .toEqual([1, 1, 1, 0]);
  }
  if (KILLS >= IN_MAIN.length) expect(reached).toEqual(new Set(Object.keys(ACTIONS)));
  podman('volume', 'exists', bystander);
});
