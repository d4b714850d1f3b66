import { mkdirSync } from 'node:fs';
import path from 'node:path';
import { afterEach, expect, test } from 'vitest';
import { podman, refusal, useBerth } from '../support/berth.ts';
import { serve } from '../support/http.ts';
import { makeProject, tempFolder, writeFiles } from '../support/project.ts';

const around = tempFolder('around');
mkdirSync(path.join(around, 'data'));
const berth = useBerth({ home: path.join(around, 'data') });
const UNIQUE = 'cat /proc/sys/kernel/random/uuid';
const create = async (folder, options = {}) =>
  (await berth.api.sessions.create.mutate({ folder, yes: true, ...options })).id;

afterEach(async () => {
  await berth.removeSessions();
  expect(berth.resources()).toEqual({ containers: [], volumes: [], networks: [], images: [] });
});

test('setup runs once and is sealed; each session has its own changes on top', async () => {
  const setup = `${UNIQUE} | tee /in-image > node_modules/id; mkdir node_modules/.vite; test "$TOKEN" = hunter2`;
  const project = makeProject({ 'package.json': {}, 'berth.json': { setup, env: { TOKEN: 'hunter2' } } });
  const [first, second] = await Promise.all([berth.open(project), berth.open(project)]);
  const sealed = await berth.sh(first.id, 'cat /in-image node_modules/id');
  await berth.sh(first.id, 'echo mine | tee /in-image > node_modules/id');
  expect(await berth.sh(second.id, 'cat /in-image node_modules/id')).toBe(sealed);
  expect(await berth.sh(second.id, 'ls -A node_modules; echo $TOKEN')).toBe('id\nhunter2');
  expect(podman('inspect', ...berth.resources().images, berth.container(second.id))).not.toContain('hunter2');

  await berth.api.sessions.remove.mutate({ id: first.id });
  await berth.api.sandbox.stop.mutate({ id: second.id });
  await berth.api.sandbox.start.mutate({ id: second.id });
  expect(await berth.sh(second.id, 'cat /in-image node_modules/id')).toBe(sealed);

  writeFiles(project, { 'package-lock.json': {} });
  expect(await berth.sh((await berth.open(project)).id, 'cat /in-image node_modules/id')).not.toBe(sealed);
});

test('a setup that also writes in the workspace runs again, on top of the sealed result', async () => {
  const project = makeProject({
    'package.json': {},
    source: 'one',
    'berth.json': { setup: 'echo run >> node_modules/runs; cp source built' },
  });
  await berth.open(project);
  writeFiles(project, { source: 'two' });
  expect(await berth.sh((await berth.open(project)).id, 'cat node_modules/runs built')).toBe('run\nrun\ntwo');
});

test('a failed setup shows its output; editing and rebuilding keep the workspace, and ask before connecting', async () => {
  const project = makeProject({
    'package.json': {},
    'berth.json': { setup: 'echo kept > work.txt; echo it broke >&2; exit 7' },
  });
  const id = await create(project);
  expect((await berth.settled(id)).problem).toMatchObject({
    code: 'setup',
    message: 'Setup ended with exit code 7.',
    detail: 'it broke',
  });
  expect((await berth.run(id, 'true')).problem).toMatchObject({
    code: 'conflict',
    message: 'The sandbox has failed.',
  });

  const settings = {
    ...(await berth.api.sessions.settings.query({ id })),
    setup: `${UNIQUE} > node_modules/id`,
  };
  await berth.api.sessions.edit.mutate({ id, settings });
  await berth.settled(id);
  const before = await berth.sh(id, 'cat node_modules/id; echo "{ }" > package.json');
  expect((await berth.api.projects.inspect.query({ folder: project })).settings.setup).toBe(settings.setup);

  expect(await berth.api.sessions.planRebuild.query({ id })).toEqual({
    needed: false,
    changedManifests: ['package.json'],
    connects: true,
  });
  expect((await refusal(berth.api.sessions.edit.mutate({ id, rebuild: true }))).message).toContain(
    'connects this offline session',
  );
  await berth.api.sessions.edit.mutate({ id, rebuild: true, connect: true });
  await berth.settled(id);
  const after = await berth.sh(id, 'cat node_modules/id');
  expect(after).not.toBe(before);

  await berth.api.sessions.edit.mutate({ id, settings: { ...settings, setup: 'false' }, connect: true });
  expect((await berth.settled(id)).state).toBe('failed');
  await berth.api.sandbox.start.mutate({ id });
  expect(await berth.sh(id, 'cat node_modules/id work.txt')).toBe(`${after}\nkept`);
});

test('nothing runs before approval, and then only the approved copy', async () => {
  const project = makeProject({ 'berth.json': { setup: 'echo approved > /ran', env: { WHO: 'approved' } } });
  const id = await create(project, { yes: false, inPlace: true });
  expect((await refusal(berth.api.sandbox.start.mutate({ id }))).code).toBe('conflict');
  expect(berth.resources().containers).toEqual([]);

  writeFiles(project, { 'berth.json': { setup: 'echo swapped > /ran', network: 'online' } });
  await berth.api.sessions.approve.mutate({ id });
  expect((await berth.settled(id)).network).toBe('offline');
  expect(await berth.sh(id, 'cat /ran; echo $WHO')).toBe('approved\napproved');
  expect((await berth.settled(await create(project, { yes: false }))).state).toBe('awaiting-approval');
});

test("a Containerfile builds from its approved text, without Berth's data, into an image that needs no Node", async () => {
  writeFiles(around, {
    'berth.json': { containerfile: 'Containerfile', network: 'none' },
    Containerfile:
      'FROM localhost/berth-base\nCOPY . /context\nENV PATH=/usr/bin:/bin NODE_OPTIONS=--no-such-option\nUSER nobody\nENTRYPOINT ["false"]\n',
    '.containerignore': 'secret\n!data\n',
    secret: 'x',
  });
  const id = await create(around, { yes: false });
  writeFiles(around, { Containerfile: 'FROM scratch' });
  await berth.api.sessions.approve.mutate({ id });
  expect((await berth.settled(id)).problem).toBeNull();
  expect(await berth.sh(id, 'ls /context; echo $NODE_OPTIONS; command -v node || echo no node')).toBe(
    'Containerfile\nberth.json\n--no-such-option\nno node',
  );
});

test('a pull and a setup can be cancelled, and leave nothing running', async () => {
  const asked = Promise.withResolvers();
  // A registry that never answers.
  using registry = await serve(() => {});
  registry.server.removeAllListeners('connection').on('connection', (socket) => asked.resolve(socket));
  const pulling = await create(makeProject(), { overrides: { image: `127.0.0.1:${registry.port}/slow` } });
  const socket = await asked.promise;
  expect((await berth.session(pulling)).step).toBe(`Pulling 127.0.0.1:${registry.port}/slow`);

  const installing = await create(makeProject({ 'berth.json': { setup: 'echo under""way; sleep 999' } }));
  await expect.poll(() => berth.api.services.tail.query({ id: installing, lines: 9 })).toContain('underway');
  for (const id of [pulling, installing]) {
    await berth.api.sandbox.cancel.mutate({ id });
    expect((await berth.settled(id)).problem.code).toBe('cancelled');
  }
  socket.destroy();
  expect(berth.resources().containers).toEqual([]);
});
