import { execFileSync } from 'node:child_process';
import { rmSync, statfsSync } from 'node:fs';
import path from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { ASLEEP, podman, useBerth } from '../support/berth.ts';
import { makeProject, tempFolder } from '../support/project.ts';

describe('volumes', () => {
  const berth = useBerth();
  const server = `http.createServer((request, response) => {
    fs.appendFileSync('/data/rows', request.url.slice(1));
    response.end(fs.readFileSync('/data/rows'));
  }).listen(5000)`;
  const db = { image: 'localhost/berth-base', port: 5000, data: ['/data'], command: ['node', '-e', server] };

  test('a prune takes none, and the loss of one is named and can be mended', async () => {
    const settings = {
      setup: 'echo sealed > node_modules/a',
      companions: { db },
      migrate: 'curl localhost:5000/M',
    };
    const { id } = await berth.open(makeProject({ 'package.json': {}, 'berth.json': settings }));
    const state = () => berth.sh(id, 'cat node_modules/*; curl -s localhost:5000');
    await berth.sh(id, 'echo own > node_modules/b; curl localhost:5000/row');
    const { id: checkpoint } = await berth.api.checkpoints.take.mutate({ id });
    const [{ Mounts }] = JSON.parse(podman('inspect', `${berth.container(id)}-db`));
    await berth.api.sandbox.stop.mutate({ id });

    const { volumes } = berth.resources();
    const [{ Labels }] = JSON.parse(podman('volume', 'inspect', volumes[0]));
    const ownOnly = `--filter=label=dev.berth.home=${Labels['dev.berth.home']}`;
    podman('container', 'prune', '--force', ownOnly);
    podman('volume', 'prune', '--force', ownOnly);
    expect(berth.resources().volumes.sort()).toEqual(volumes.sort());
    await berth.api.sandbox.start.mutate({ id });
    expect(await state()).toBe('sealed\nown\nMrow');

    await berth.api.sandbox.stop.mutate({ id });
    podman('volume', 'rm', '--force', Mounts[0].Name);
    const lost = 'The data of db was removed from Podman';
    for (let tries = 0; tries < 2; tries++)
      expect(await berth.cli(['resume', id])).toMatchObject({
        code: 1,
        stderr: expect.stringContaining(lost),
      });
    expect(await berth.cli(['rebuild', id])).toMatchObject({
      code: 0,
      stderr: expect.stringContaining(`${lost}, so it has started empty.`),
    });
    expect(await state()).toBe('sealed\nM');
    await berth.api.checkpoints.rewind.mutate({ id, checkpoint });
    expect(await state()).toBe('sealed\nown\nMrow');
  });
});

// Mounting a small disk takes root.
describe.runIf(process.getuid?.() === 0)('with little room left', () => {
  const home = tempFolder('data');
  beforeAll(() => void execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=400m,mode=700', 'tmpfs', home]));
  afterAll(() => void execFileSync('umount', ['--lazy', home]));
  const berth = useBerth({ home });
  afterEach(() => berth.removeSessions());
  /** Takes up all but 38 MB at once, and goes on writing. It never fills the disk, so a slow machine changes nothing. */
  const FILL = `
    fallocate -l $(($(df --output=avail -B1M . | tail -1) - 38))M big
    while :; do for i in $(seq 15); do head -c 2000000 /dev/zero >> growing; sleep 0.5; done; rm growing; done`;

  test('the sandbox that fills the disk is paused and says why, and its neighbour is not', async () => {
    const project = makeProject();
    const [{ id }, other] = await Promise.all([berth.open(project), berth.open(project)]);
    await berth.sh(id, `(${FILL}) > /dev/null 2>&1 & echo $! > /filler`);
    await expect.poll(async () => (await berth.session(id)).state).toBe(ASLEEP);
    expect((await berth.run(id, 'true')).problem.message).toMatch(
      /^The disk is nearly full .* so Berth paused it/,
    );
    expect(statfsSync(home).bavail).toBeGreaterThan(0);
    expect((await berth.session(other.id)).state).toBe('ready');

    rmSync(path.join((await berth.session(id)).workspace, 'big'));
    await berth.api.sandbox.start.mutate({ id });
    expect(await berth.api.sandbox.troubles.query({ id })).toEqual([]);
    await berth.sh(id, 'kill $(cat /filler)');
  });

  test('a setup that fills it is stopped', async () => {
    const { code, stderr } = await berth.cli([
      'new',
      makeProject({ 'berth.json': { setup: FILL } }),
      '--yes',
    ]);
    expect(code).toBe(1);
    expect(stderr).toContain('setup was filling it, so Berth stopped it');
  });
});
