import { chmodSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { specGenerator, unsharedFolder } from '../../src-main/engine/containers.ts';
import { endpointFromUrl } from '../../src-main/engine/endpoint.ts';
import { factsFrom } from '../../src-main/engine/facts.ts';
import { describePull } from '../../src-main/engine/images.ts';
import { machineEndpoint } from '../../src-main/engine/machine.ts';
import { createMachine, planMachine, sizeMachine } from '../../src-main/engine/newMachine.ts';
import { podmanCandidates } from '../../src-main/engine/program.ts';
import { limitsFor } from '../../src-main/sandbox/environment.ts';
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

test('runc stands in where crun would refuse', () => {
  expect(factsFrom(info(), local).ociRuntime).toBeUndefined();
  expect(factsFrom(info(), { ...local, hybridCgroups: true }).ociRuntime).toBe('runc');
});

test('an SELinux host gets the shared label, never the private one or a change of owner', () => {
  const spec = { mounts: [{ kind: 'folder', source: '/a', target: '/workspace' }], network: null };
  const options = (host) =>
    specGenerator(spec, factsFrom(info({ selinuxEnabled: true }), host)).mounts[0].options;
  expect(options(local)).toEqual(['rbind', 'nosuid', 'nodev', 'rw', 'z']);
  expect(options(null)).not.toContain('z');
});

test('Podman is looked for where its installers put it, and never in a relative folder', () => {
  expect(podmanCandidates('darwin', { PATH: '/usr/bin:.:bin' })).toEqual(
    ['/usr/bin', '/opt/podman/bin', '/opt/homebrew/bin', '/usr/local/bin'].map(
      (folder) => `${folder}/podman`,
    ),
  );
  expect(podmanCandidates('win32', { ProgramFiles: 'C:\\Program Files' })).toEqual([
    'C:\\Program Files\\RedHat\\Podman\\podman.exe',
  ]);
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
  function scripted(machines) {
    const folder = tempFolder();
    const ConnectionInfo = { PodmanSocket: { Path: '/tmp/m.sock' }, PodmanPipe: { Path: '\\\\.\\pipe\\m' } };
    writeFiles(folder, {
      list: machines,
      inspect: [{ Name: 'dev', Rootful: true, ConnectionInfo }],
      start: '',
      init: '',
      podman: '#!/bin/sh\ncd "$(dirname "$0")"; echo "$@" >> calls; cat "$2"\n',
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
    expect(await machineEndpoint(program, 'darwin')).toEqual({
      api: { socketPath: '/tmp/m.sock' },
      cliOptions: ['--connection', 'dev-root'],
    });
    expect(calls()).toContain('machine start dev\n');
  });

  test('is created, sized from the host, only where there is none', async () => {
    const sizes = [4, 16, 128].map((gb) => sizeMachine(gb * 2 ** 30, gb / 2));
    expect(sizes.map(({ memoryMb, cpus }) => `${memoryMb} ${cpus}`)).toEqual(['2048 2', '8192 6', '16384 8']);
    const [missing, present] = [scripted([]), scripted([{ Name: 'dev', Running: false }])];
    await expect(machineEndpoint(missing.program, 'darwin')).rejects.toThrow('no machine');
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
  });

  test('is left alone when it runs, and gives its pipe on Windows', async () => {
    const { program, calls } = scripted([{ Name: 'dev', Running: true }]);
    expect((await machineEndpoint(program, 'win32')).api).toEqual({ socketPath: '\\\\.\\pipe\\m' });
    expect(calls()).not.toContain('start');
  });
});
