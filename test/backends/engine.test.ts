import { chmodSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { companionCreation } from '../../src-main/backends/podman/engine/companions.ts';
import { endpointFromUrl } from '../../src-main/backends/podman/engine/endpoint.ts';
import { factsFrom } from '../../src-main/backends/podman/engine/facts.ts';
import { describePull } from '../../src-main/backends/podman/engine/images.ts';
import { machineEndpoint } from '../../src-main/backends/podman/engine/machine.ts';
import { unlabelledFile, unsharedFolder } from '../../src-main/backends/podman/engine/mountErrors.ts';
import { createMachine, planMachine, sizeMachine } from '../../src-main/backends/podman/engine/newMachine.ts';
import { enginePath } from '../../src-main/backends/podman/engine/paths.ts';
import { podmanCandidates } from '../../src-main/backends/podman/engine/program.ts';
import { shortImageNames } from '../../src-main/backends/podman/engine/shortNames.ts';
import { confined, dockerApiObstacle, dockerOptions } from '../../src-main/backends/podman/engine/spec.ts';
import { guestSocketMounts } from '../../src-main/backends/podman/guestSocket.ts';
import { limitsFor } from '../../src-main/backends/podman/limits.ts';
import { memoryFix } from '../../src-main/sandbox/troubles.ts';
import { tempFolder, writeFiles } from '../support/project.ts';

const info = ({
  Version = '5.8.2',
  rootless = true,
  selinuxEnabled = false,
  cgroupVersion = 'v2',
  runtime = 'crun',
} = {}) => ({
  version: { Version },
  host: {
    memTotal: 4 * 2 ** 30,
    cgroupVersion,
    cgroupControllers: ['memory', 'pids'],
    ociRuntime: { name: runtime },
    security: { rootless, selinuxEnabled },
  },
});
const local = {
  uid: 1000,
  gid: 100,
  limits: 'Max processes  96345  96345  processes\nMax open files  1024  20000  files\n',
  pidMax: 32768,
  hybridCgroups: false,
  hasRunc: true,
};

test('a Podman before 4.3 is refused, comparing numbers and not letters', () => {
  expect(() => factsFrom(info({ Version: '4.2.9' }), local)).toThrow('too old');
  for (const Version of ['4.3.0', '4.10.1', '10.0.0'])
    expect(factsFrom(info({ Version }), local).version).toBe(Version);
});

test("files made inside belong to the host's user, rootless and rootful", () => {
  expect(factsFrom(info(), local).user).toEqual({ uid: 0, gid: 0 });
  expect(factsFrom(info({ rootless: false }), local).user).toEqual({ uid: 1000, gid: 100 });
});

test('limits are applied only where the host can', () => {
  expect(limitsFor(factsFrom(info(), local))).toEqual({ memoryBytes: 3 * 2 ** 30, processes: 4096 });
  expect(limitsFor(factsFrom(info({ cgroupVersion: 'v1' }), local))).toEqual({
    memoryBytes: null,
    processes: null,
  });
  expect(factsFrom(info(), local).rlimits).toEqual({ nofile: 20000, nproc: 32768 });
});

test('the limit on processes stays the same when a reboot moves it a little', () => {
  const nproc = (hard) =>
    factsFrom(info(), { ...local, pidMax: 4194304, limits: `Max processes ${hard} ${hard} processes` })
      .rlimits.nproc;
  expect([62509, 62508].map(nproc)).toEqual([32768, 32768]);
});

describe('a path for the engine', () => {
  test.each([
    [
      'win32',
      'C:\\Users\\Zoë Li\\AppData\\Local\\berth\\Data\\kit',
      '/mnt/c/Users/Zoë Li/AppData/Local/berth/Data/kit',
    ],
    ['win32', '\\\\?\\D:\\code\\app', '/mnt/d/code/app'],
    ['win32', 'd:/code/app', '/mnt/d/code/app'],
    [
      'darwin',
      '/Users/zoe/Library/Application Support/berth',
      '/Users/zoe/Library/Application Support/berth',
    ],
    ['linux', '/home/zoe/a\\b:c', '/home/zoe/a\\b:c'],
  ])('on %s, %s is %s', (platform, given, seen) => expect(enginePath(platform, given)).toBe(seen));

  test.each(['\\\\nas\\code\\app', '\\\\wsl.localhost\\Ubuntu\\home\\zoe', '\\\\?\\UNC\\nas\\code'])(
    '%s is refused',
    (given) => expect(() => enginePath('win32', given)).toThrow('on no local drive'),
  );

  test('keeps every name of a Windows path', async () => {
    const names = fc.array(fc.stringMatching(/^[\w ,é$-]+$/), { minLength: 1 });
    const keeps = (parts) =>
      enginePath('win32', path.win32.join('E:\\', ...parts)) === `/mnt/e/${parts.join('/')}`;
    await fc.assert(fc.property(names, keeps));
  });
});

describe('the Docker-compatible API', () => {
  const plainImage = { volumes: [], entrypoint: ['docker-entrypoint.sh'], command: ['node'] };
  const [linux, machine] = [factsFrom(info(), local), factsFrom(info(), null)];
  const mounting = (source, facts, platform) =>
    confined(
      { command: ['sleep'], network: null, mounts: [{ kind: 'folder', source, target: '/workspace' }] },
      facts,
      platform,
    );
  const obstacle = (creation, facts, image = {}) =>
    dockerApiObstacle(creation, { ...plainImage, ...image }, facts, (folder) => !folder.endsWith('gone'));

  test.each([
    ['linux', '/home/zoe/a, b', linux, '/home/zoe/a, b'],
    ['darwin', '/Users/zoe/app', machine, '/Users/zoe/app'],
    ['win32', 'C:\\Users\\zoe\\app', machine, '/mnt/c/Users/zoe/app'],
  ])('makes an ordinary sandbox on %s', (platform, source, facts, seen) => {
    const creation = mounting(source, facts, platform);
    expect(obstacle(creation, facts)).toBeNull();
    expect(dockerOptions(creation).HostConfig.Binds).toEqual([`${seen}:/workspace:rbind,nosuid,nodev,rw`]);
  });

  test('is passed over where it would make another container', () => {
    const plain = mounting('/app', linux, 'linux');
    expect(obstacle(mounting('/a:b', linux, 'linux'), linux)).toContain('colon');
    expect(obstacle(mounting('/gone', linux, 'linux'), linux)).toContain('empty folder');
    expect(obstacle(mounting('/Volumes/ssd/app', machine, 'darwin'), machine)).toContain('empty folder');
    expect(obstacle(plain, { ...linux, ociRuntime: 'runc' })).toContain('runtime');
    expect(obstacle(plain, linux, { volumes: ['/data'] })).toContain('VOLUME');
    expect(obstacle(plain, linux, { volumes: ['/workspace'] })).toBeNull();
    expect(obstacle(plain, linux, { checksHealth: true })).toContain('health check');
    const companion = (more) => companionCreation({ beside: 'sandbox', env: {}, mounts: [], ...more }, linux);
    expect(obstacle(companion({}), linux)).toBeNull();
    expect(obstacle(companion({ entrypoint: [] }), linux)).toContain('entrypoint');
    expect(obstacle(companion({}), linux, { entrypoint: [], command: ['/sbin/init'] })).toContain('cgroups');
  });
});

test("a Containerfile's short image names are found, and no stage or full name", () => {
  const file = [
    '# FROM commented',
    'ARG RUBY=3.3 BUN="oven/bun"',
    'FROM --platform=$BUILDPLATFORM \\\r',
    '  ruby:$RUBY-slim AS Base\r',
    'from base as build',
    'COPY --from=$BUN /bun /bun',
    'COPY --chown=1 --from=0 /a /a',
    'RUN --mount=type=bind,from=golang:1.24,target=/go python3 <<END',
    'from os import path',
    'END',
    'FROM ghcr.io/a/b',
    'FROM localhost/berth-base',
    'FROM registry:5000/app',
    'FROM $UNSET',
    'FROM scratch',
    'COPY --from=build / /',
  ];
  expect(shortImageNames(file.join('\n'))).toEqual(['ruby:3.3-slim', 'oven/bun', 'golang:1.24']);
});

test('under SELinux a sandbox gets no socket, and a file that cannot be labelled is named', async () => {
  const facts = factsFrom(info({ selinuxEnabled: true }), local);
  expect(await guestSocketMounts({ facts, endpoint: { cliOptions: [] } }, 'id')).toEqual([]);
  for (const call of ['lsetxattr', 'lsetxattr(label=system_u:object_r:container_file_t:s0)'])
    expect(unlabelledFile(new Error(`${call} /home/zoe/app/db: operation not permitted`)).message).toContain(
      'cannot label /home/zoe/app/db for',
    );
  expect(unlabelledFile(new Error('setrlimit: operation not permitted'))).toBeNull();
});

test('advice on memory names what sets it on each platform', () => {
  expect(memoryFix('darwin')).toContain('podman machine set');
  expect(memoryFix('win32')).toContain('.wslconfig');
  expect(memoryFix('linux')).not.toMatch(/machine|WSL/);
  expect(sizeMachine(2 ** 34, 8, 'darwin').description).toContain('8 GB of memory, 6 cores');
  expect(sizeMachine(2 ** 34, 8, 'win32').description).toContain('.wslconfig');
});

test('runc stands in where crun would refuse', () => {
  expect(factsFrom(info(), local).ociRuntime).toBeUndefined();
  expect(factsFrom(info(), { ...local, hybridCgroups: true }).ociRuntime).toBe('runc');
});

test('an SELinux host gets the shared label, never the private one or a change of owner', () => {
  const spec = { mounts: [{ kind: 'folder', source: '/a', target: '/workspace' }], network: null };
  const options = (host) => confined(spec, factsFrom(info({ selinuxEnabled: true }), host)).mounts[0].options;
  expect(options(local)).toEqual(['rbind', 'nosuid', 'nodev', 'rw', 'z']);
  expect(options(null)).not.toContain('z');
});

test('Podman is looked for where its installers put it, and never in a relative folder', () => {
  const mac = podmanCandidates('darwin', { PATH: '/usr/bin:.:bin' });
  expect(mac.slice(0, 3)).toEqual(['/usr/bin/podman', '/opt/podman/bin/podman', '/opt/homebrew/bin/podman']);
  const env = { ProgramFiles: 'C:\\Program Files', LOCALAPPDATA: 'C:\\Users\\zoe\\AppData\\Local' };
  expect(podmanCandidates('win32', env)).toEqual(
    expect.arrayContaining([
      'C:\\Program Files\\Podman\\podman.exe',
      'C:\\Program Files\\RedHat\\Podman\\podman.exe',
      'C:\\Users\\zoe\\AppData\\Local\\Programs\\Podman\\podman.exe',
    ]),
  );
});

test('CONTAINER_HOST names a socket or a TCP port', () => {
  expect(endpointFromUrl('unix:///run/p.sock').api).toEqual({ socketPath: '/run/p.sock' });
  expect(endpointFromUrl('tcp://localhost:8080').api).toEqual({ host: 'localhost', port: 8080 });
  expect(() => endpointFromUrl('ssh://me@box/run/p.sock')).toThrow('cannot use');
});

test("a pull's progress is told in tenths", () => {
  expect(
    describePull({ id: 'ab', status: 'Downloading', progressDetail: { current: 27e6, total: 50e6 } }),
  ).toBe('ab: Downloading 50% of 50 MB');
});

// No Podman machine runs on Linux, so a script answers in the documented format.
describe('a Podman machine', () => {
  const { signal } = new AbortController();
  /** Every list after the first gives `later`. */
  function scripted(machines, later = machines) {
    const folder = tempFolder();
    const ConnectionInfo = {
      PodmanSocket: { Path: path.join(folder, 'm.sock') },
      PodmanPipe: { Path: '\\\\.\\pipe\\m' },
    };
    writeFiles(folder, {
      list: machines,
      later,
      inspect: [{ Name: 'dev', Rootful: true, ConnectionInfo }],
      start: '',
      init: '',
      podman: '#!/bin/sh\ncd "$(dirname "$0")"; echo "$@" >> calls; cat "$2" || exit; cp later list\n',
    });
    chmodSync(path.join(folder, 'podman'), 0o755);
    return {
      program: path.join(folder, 'podman'),
      calls: () => readFileSync(path.join(folder, 'calls'), 'utf8'),
    };
  }

  test('is started when it is down, and asked for its socket', async () => {
    const { program, calls } = scripted([
      { Name: 'other', Running: false },
      { Name: 'dev*', Default: true, Running: false },
    ]);
    expect(await machineEndpoint(program, 'darwin', signal)).toEqual({
      api: { socketPath: path.join(program, '../m.sock') },
      cliOptions: ['--connection', 'dev-root'],
    });
    expect(calls()).toContain('machine start dev\n');
  });

  test('that another program is starting is waited for', async () => {
    const running = [{ Name: 'dev', Running: true }];
    const starting = scripted(
      [
        { Name: 'other', Default: true, Running: false },
        { Name: 'dev', Running: false, Starting: true },
      ],
      running,
    );
    await machineEndpoint(starting.program, 'darwin', signal);
    expect(starting.calls().match(/list|start|other/g)).toEqual(['list', 'list']);
    const overtaken = scripted([{ Name: 'dev', Running: false }], running);
    const broken = scripted([{ Name: 'dev', Running: false }]);
    for (const { program } of [overtaken, broken]) rmSync(path.join(program, '../start'));
    expect((await machineEndpoint(overtaken.program, 'darwin', signal)).cliOptions).toContain('dev-root');
    await expect(machineEndpoint(broken.program, 'darwin', signal)).rejects.toThrow('start` failed');
  });

  test('is created, sized from the host, only where there is none', async () => {
    const sizes = [4, 16, 128].map((gb) => sizeMachine(gb * 2 ** 30, gb / 2));
    expect(sizes.map(({ memoryMb, cpus }) => `${memoryMb} ${cpus}`)).toEqual(['2048 2', '8192 6', '16384 8']);
    const [missing, present] = [scripted([]), scripted([{ Name: 'dev', Running: false }])];
    await expect(machineEndpoint(missing.program, 'darwin', signal)).rejects.toThrow('no machine');
    expect(missing.calls()).not.toContain('init');
    const { memoryMb, cpus } = await planMachine(missing.program);
    await Promise.all([createMachine(missing.program), createMachine(present.program)]);
    expect(missing.calls()).toContain(`machine init --memory=${memoryMb} --cpus=${cpus} --disk-size=100\n`);
    expect(present.calls()).not.toContain('init');
  });

  test('that cannot see a folder of this computer is said not to share it', () => {
    const explain = (source) =>
      unsharedFolder(new Error(`statfs ${source}: no such file or directory`), [
        { kind: 'folder', source, target: '/workspace' },
      ]);
    const folder = tempFolder();
    expect(explain(folder).message).toBe(`The folder ${folder} is not shared with the Podman machine.`);
    expect(explain(path.join(folder, 'gone'))).toBeNull();
    const mounts = [{ kind: 'folder', source: 'Z:\\app', target: '/workspace' }];
    for (const said of [
      'statfs /mnt/z/app: no such file or directory',
      'making volume mountpoint for volume /mnt/z/app: mkdir /mnt/z: permission denied',
    ])
      expect(unsharedFolder(new Error(said), mounts, 'win32', () => true).message).toContain(
        'Z:\\app is not shared',
      );
  });

  test('is left alone when it runs, and gives its pipe on Windows', async () => {
    const { program, calls } = scripted([{ Name: 'dev', Running: true }]);
    expect((await machineEndpoint(program, 'win32', signal)).api).toEqual({ socketPath: '\\\\.\\pipe\\m' });
    expect(calls()).not.toContain('start');
  });
});
