import { spawnSync } from 'node:child_process';
import * as fc from 'fast-check';
import { afterEach, describe, expect, test } from 'vitest';
import { openSocket } from '../../src-main/api/client.ts';
import { ASLEEP, FREEZES, podman, refusal, useBerth } from '../support/berth.ts';
import { makeProject } from '../support/project.ts';

const berth = useBerth();
const project = makeProject({
  'package.json': {},
  'berth.json': {
    services: { web: { command: 'echo $$ > /tmp/pid; exec python3 -m http.server 8000', port: 8000 } },
  },
});
const set = (settings) => berth.api.settings.update.mutate(settings);
const stateOf = async (id) => (await berth.session(id)).state;
const reaches = (id, state) => expect.poll(() => stateOf(id)).toBe(state);
const rests = (id) => expect.poll(() => stateOf(id)).toMatch(/paused|stopped/);
const inPodman = (id) =>
  podman('ps', '--all', '--format={{.State}}', `--filter=label=dev.berth.session=${id}`)
    .replace(/^Up.*/, 'running')
    .replace(/^Exited.*/, 'exited')
    .toLowerCase();

afterEach(async () => {
  await set({ ...berth.settings, stopAfterSeconds: 3600 });
  await berth.removeSessions();
});

test.runIf(FREEZES)(
  'an idle sandbox is frozen and goes on where it was; later it is stopped, and its services start again',
  async () => {
    const { id } = await berth.open(project);
    await berth.untilListening(id, 8000);
    const first = await berth.sh(id, 'touch /installed node_modules/package; cat /tmp/pid; rm /tmp/pid');
    await set({ turnedAwaySeconds: 0 });
    await reaches(id, 'paused');
    expect(inPodman(id)).toBe('paused');
    expect((await refusal(berth.api.files.list.query({ id, path: '' }))).message).toBe(
      'The sandbox is paused.',
    );
    await berth.api.services.tail.query({ id, lines: 5 });
    expect(await stateOf(id)).toBe('paused');

    // A job wakes it, and holds it for longer than it would otherwise stay.
    expect(await berth.sh(id, `sleep 2; test ! -e /tmp/pid && cat /proc/${first}/comm`)).toBe('python3');

    await set({ stopAfterSeconds: 0 });
    await reaches(id, 'stopped');
    expect(inPodman(id)).toBe('exited');
    await berth.sh(
      id,
      'ls /installed node_modules/package && until curl -s localhost:8000; do sleep 0.1; done; test -e /tmp/pid',
    );
  },
);

test('a sandbox rests as far as its engine allows: frozen or, where that is refused, stopped', async () => {
  const { id } = await berth.open(makeProject());
  await berth.sh(id, 'touch /installed');
  const freezes = spawnSync('podman', ['pause', berth.container(id)]).status === 0;
  if (freezes) podman('unpause', berth.container(id));
  await reaches(id, 'ready');
  await set({ turnedAwaySeconds: 0 });
  await reaches(id, freezes ? 'paused' : 'stopped');
  await berth.api.sandbox.start.mutate({ id });
  await berth.sh(id, 'ls /installed');
});

test('a pin and a busy terminal hold a sandbox; one with only an idle server sleeps', async () => {
  const [pinned, busy, idle] = await Promise.all([1, 2, 3].map(async () => (await berth.open(project)).id));
  await berth.api.awake.pin.mutate({ id: pinned, pinned: true });
  const sockets = [];
  for (const [id, command] of [
    [busy, 'while :; do head -c 100000 /dev/zero > /dev/null; sleep 0.2; touch /tmp/going; done'],
    [idle, 'touch /tmp/going; python3 -m http.server 9000'],
  ]) {
    const socket = openSocket(berth.address, '/api/terminal', {
      terminal: await berth.api.terminal.open.mutate({ id }),
    });
    socket.on('open', () => socket.send(Buffer.from(`${command}\r`)));
    sockets.push(socket);
    await berth.sh(id, 'until [ -e /tmp/going ]; do sleep 0.1; done');
  }
  await expect.poll(() => berth.api.awake.heldBy.query({ id: busy })).toContain('activity');
  await set({ turnedAwaySeconds: 0, afterActivitySeconds: 5 });
  await rests(idle);
  expect([await stateOf(pinned), await stateOf(busy)]).toEqual(['ready', 'ready']);

  await set({ afterActivitySeconds: 0 });
  sockets[0].send(Buffer.from('\x03'));
  await berth.api.awake.pin.mutate({ id: pinned, pinned: false });
  await Promise.all([rests(pinned), rests(busy)]);
  for (const socket of sockets) socket.terminate();
});

test('what the user paused stays so; a restart, even then, keeps the workspace and nothing else', async () => {
  const { id } = await berth.open(makeProject({ 'berth.json': { setup: 'touch /from-setup' } }));
  await berth.sh(id, 'touch /by-hand uncommitted');
  expect((await berth.cli(['pause', id])).code).toBe(0);
  expect((await berth.run(id, 'true')).problem.message).toBe(`The sandbox is ${ASLEEP}.`);
  expect((await berth.cli(['restart', id])).code).toBe(0);
  expect([await stateOf(id), inPodman(id)]).toEqual(['stopped', '']);
  await berth.api.sandbox.start.mutate({ id });
  expect(await berth.sh(id, 'ls /from-setup uncommitted /by-hand 2>/dev/null; true')).toBe(
    '/from-setup\nuncommitted',
  );
});

test('races between pause, wake, restart and delete end in one true state', async () => {
  const { id } = await berth.open(project);
  const wishes = fc.array(fc.constantFrom('pause', 'start', 'start', 'restart', 'stop'), {
    minLength: 4,
    maxLength: 5,
  });
  for (const race of await fc.sample(wishes, { numRuns: 8 })) {
    await Promise.allSettled(race.map((wish) => berth.api.sandbox[wish].mutate({ id })));
    const { state } = await berth.settled(id);
    expect({ ready: ['running'], paused: ['paused'], stopped: ['exited', ''] }[state], race.join()).toContain(
      inPodman(id),
    );
  }
  const { sandbox, sessions } = berth.api;
  await Promise.allSettled([
    sandbox.start.mutate({ id }),
    sessions.remove.mutate({ id, force: true }),
    sandbox.start.mutate({ id }),
  ]);
  expect([await sessions.list.query(), berth.resources().containers]).toEqual([[], []]);
});

describe('the limit', () => {
  test('is never passed by simultaneous starts, stops paused sandboxes unasked, and lists running ones', async () => {
    await set({ sandboxLimit: 2 });
    const outcomes = await Promise.allSettled(
      [1, 2, 3, 4].map((n) =>
        berth.api.sessions.create.mutate({ folder: project, yes: true, name: `Task ${n}` }),
      ),
    );
    expect(outcomes.map((each) => each.reason?.data.problem.code ?? 'made').sort()).toEqual([
      'made',
      'made',
      'sandbox-limit',
      'sandbox-limit',
    ]);
    const [first, second] = await Promise.all(
      (await berth.api.sessions.list.query()).map(({ id }) => berth.settled(id)),
    );
    expect(berth.resources().containers).toHaveLength(2);

    const refused = await berth.cli(['new', project]);
    expect(refused.code).toBe(3);
    for (const { id, name, branch } of [first, second])
      expect(refused.stderr).toContain(`${id}  ${name}  (project, ${branch})`);

    await berth.api.sandbox.pause.mutate({ id: first.id });
    await berth.open(project);
    expect([await stateOf(first.id), inPodman(first.id)]).toEqual(['stopped', 'exited']);
    expect((await refusal(berth.api.sandbox.start.mutate({ id: first.id }))).code).toBe('sandbox-limit');
    expect((await refusal(berth.api.agent.send.mutate({ id: first.id, text: 'Hello' }))).code).toBe(
      'sandbox-limit',
    );
    expect(await stateOf(first.id)).toBe('stopped');
  });
});

test('only an active task has a sandbox; putting one away keeps its work, also once its storage is freed', async () => {
  const { id } = await berth.api.sessions.create.mutate({ folder: project, yes: true, status: 'todo' });
  expect((await refusal(berth.api.sandbox.start.mutate({ id }))).message).toBe(
    'This session is in todo, so it has no sandbox.',
  );
  expect(berth.resources().containers).toEqual([]);
  expect((await berth.cli(['status', id, 'active'])).code).toBe(0);
  await berth.sh(id, 'echo mine > work; head -c 3000000 /dev/urandom > node_modules/big');
  // An engine that cannot limit memory cannot count it either.
  if ((await berth.session(id)).limits.memoryBytes)
    expect((await berth.api.sandbox.usage.query({ id })).memoryBytes).toBeGreaterThan(1e6);
  expect(await berth.api.storage.measure.query()).toMatchObject({
    freeableBytes: 0,
    sessions: [{ sandboxBytes: expect.toSatisfy((bytes) => bytes >= 3e6) }],
  });

  await berth.api.sessions.setStatus.mutate({ id, status: 'completed' });
  expect(inPodman(id)).toBe('exited');
  expect((await refusal(berth.api.sandbox.restart.mutate({ id }))).code).toBe('conflict');
  await berth.api.storage.free.mutate();
  expect(berth.resources()).toEqual({ containers: [], volumes: [], networks: [], images: [] });

  await berth.api.sessions.setStatus.mutate({ id, status: 'active' });
  expect((await berth.settled(id)).problem.fix).toContain('Rebuild');
  await berth.api.sessions.edit.mutate({ id, rebuild: true });
  await berth.settled(id);
  expect(await berth.sh(id, 'cat work')).toBe('mine');
});
