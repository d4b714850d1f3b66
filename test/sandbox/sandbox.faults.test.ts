import { execFileSync } from 'node:child_process';
import { appendFileSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { FREEZES, podman, useBerth } from '../support/berth.ts';
import { request } from '../support/http.ts';
import { makeProject, tempFolder, writeFiles } from '../support/project.ts';

const berth = useBerth();
const project = makeProject({
  'index.html': 'served',
  'berth.json': {
    env: { API_KEY: 'correct horse' },
    services: { web: { command: 'python3 -m http.server 8000', port: 8000 } },
  },
});

let session;
let id;
beforeAll(async () => {
  session = await berth.open(project);
  ({ id } = session);
  await berth.sh(id, 'echo saved > work.txt');
});

const reaches = (state) => expect.poll(async () => (await berth.session(id)).state).toBe(state);
const guestPid = async () => (await berth.run(id, 'pgrep -n -x berth-guest')).stdout;

async function worksAgain() {
  await expect.poll(async () => (await berth.run(id, 'cat work.txt')).stdout).toBe('saved\n');
  await expect.poll(async () => (await request(session.ports[0].url)).text).toBe('served');
}

test.each([
  ['is killed', 'pkill -9 -x berth-guest'],
  ['hangs', 'pkill -STOP -x berth-guest'],
  ['sends garbage', 'head -c 100000 /dev/urandom > /proc/$(pgrep -n -x berth-guest)/fd/1'],
])('a guest that %s is replaced, and its services run once', async (_, fault) => {
  const before = await guestPid();
  podman('exec', berth.container(id), 'sh', '-c', `${fault} || true`);
  await expect.poll(async () => (await guestPid()) || before).not.toBe(before);
  await worksAgain();
  await expect.poll(() => berth.sh(id, 'pgrep -c -x python3; pgrep -c -x berth-guest')).toBe('1\n1');
});

test("when Podman's service dies, Berth starts another and the sandbox goes on", async () => {
  // Found among the children of the Berth that this test started.
  const service = () =>
    execFileSync('pgrep', ['-P', String(berth.process.pid), '-f', 'system service'], { encoding: 'utf8' });
  await berth.sh(id, 'touch /dev/shm/same-run');
  process.kill(Number(service()), 'SIGKILL');
  await worksAgain();
  await berth.sh(id, 'test -e /dev/shm/same-run');
});

test('a container that is paused, stopped or removed from outside is shown so, and comes back', async () => {
  if (FREEZES) {
    podman('pause', berth.container(id));
    await reaches('paused');
    podman('unpause', berth.container(id));
    await reaches('ready');
  }
  for (const command of [
    ['stop', '--time=0'],
    ['rm', '--force', '--time=0'],
  ]) {
    podman(...command, berth.container(id));
    await reaches('stopped');
    await worksAgain();
  }
});

test('a sandbox that prints without end, or takes all its memory or processes, disturbs no other', async () => {
  const noisy = await berth.open(makeProject({ 'berth.json': { services: { flood: { command: 'yes' } } } }));
  await expect
    .poll(() => berth.api.services.tail.query({ id: noisy.id, service: 'flood', lines: 3 }))
    .toContain('y');
  await worksAgain();
  const settings = await berth.api.sessions.settings.query({ id: noisy.id });
  // Lowered, so that the test need not fill gigabytes.
  await berth.api.sessions.edit.mutate({
    id: noisy.id,
    settings: { ...settings, services: {}, memory: 0.5 },
  });
  await berth.settled(noisy.id);
  if (noisy.limits.memoryBytes) {
    expect((await berth.run(noisy.id, 'python3 -c "b\'x\' * 1_200_000_000"')).code).toBe(137);
    const threads =
      'import threading, time, os\nthreading.stack_size(32768)\ntry:\n  while True: threading.Thread(target=time.sleep, args=(99,)).start()\nexcept RuntimeError: print(threading.active_count(), flush=True); os._exit(0)';
    expect(Number(await berth.sh(noisy.id, `python3 -c '${threads}'`))).toBeLessThan(noisy.limits.processes);
  }
  await worksAgain();
  await berth.api.sessions.remove.mutate({ id: noisy.id });
});

// Mounting a small disk takes root.
test.runIf(process.getuid?.() === 0)(
  'a save on a full disk says so, and leaves the file as it was',
  async () => {
    const disk = tempFolder();
    execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=256k', 'tmpfs', disk]);
    try {
      writeFiles(disk, { 'notes.txt': 'before' });
      const full = await berth.open(disk);
      const saved = await berth.cli(['put', full.id, 'notes.txt'], { input: 'x'.repeat(1_000_000) });
      await berth.api.sessions.remove.mutate({ id: full.id });
      expect(saved).toMatchObject({ code: 1, stderr: expect.stringContaining('The disk is full.') });
      expect([readdirSync(disk), readFileSync(path.join(disk, 'notes.txt'), 'utf8')]).toEqual([
        ['notes.txt'],
        'before',
      ]);
    } finally {
      execFileSync('umount', ['--lazy', disk]);
    }
  },
);

test('diagnostics hold the log and no secret', async () => {
  const { token } = berth.address;
  appendFileSync(
    path.join(berth.home, 'berth.log'),
    `Pulling https://me:hunter2@host/x failed with correct horse, ${token}, api key: sk-12\n`,
  );
  const text = await berth.api.app.diagnostics.mutate();
  expect(text).toContain('Pulling https://[hidden]@host/x failed with [hidden], [hidden], api key: [hidden]');
  expect(text).toContain(`"id": "${id}"`);
  expect(text).not.toMatch(/http\.server|API_KEY/);
});
