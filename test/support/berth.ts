import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { buffer, text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, vi } from 'vitest';
import { connectApi, openSocket, problemOfCall } from '../../src-main/api/client.ts';
import { ROOT, tempFolder } from './project.ts';

export const CLI = path.join(ROOT, 'dist/cli.js');

export const podman = (...args) => execFileSync('podman', args, { encoding: 'utf8', stdio: 'pipe' }).trim();

/** Rootless Podman cannot freeze on cgroup v1. There a pause is a stop. */
export const FREEZES = process.getuid?.() === 0 || existsSync('/sys/fs/cgroup/cgroup.controllers');
export const ASLEEP = FREEZES ? 'paused' : 'stopped';

/** The problem that a call is refused with. */
export const refusal = (call) =>
  call.then((value) => expect.fail(`Expected a refusal, got ${JSON.stringify(value)}`), problemOfCall);

/** So that a slow machine changes no outcome. Tests of sleeping and of the limit bring their own. */
const NEVER_SLEEPS = { turnedAwaySeconds: 3600, sandboxLimit: 100 };

/** A real `berth serve` with a data folder of its own, on real Podman. */
export class Berth {
  constructor({ home = tempFolder('data'), env = {}, settings = NEVER_SLEEPS } = {}) {
    this.settings = settings;
    this.home = home;
    this.env = { ...process.env, BERTH_HOME: home, ...env };
  }

  async start(...args) {
    this.process = spawn(process.execPath, [CLI, 'serve', ...args], {
      env: this.env,
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    this.exited = once(this.process, 'exit');
    const failed = this.exited.then(([code]) => expect.fail(`berth serve ended with code ${code}`));
    [this.url] = await Promise.race([once(createInterface({ input: this.process.stdout }), 'line'), failed]);
    this.address = JSON.parse(readFileSync(path.join(this.home, 'lease/address.json'), 'utf8'));
    this.api = connectApi(this.address).api;
    await this.api.settings.update.mutate(this.settings);
    return this;
  }

  async stop(signal = 'SIGTERM') {
    this.process.kill(signal);
    await this.exited;
  }

  async restart(signal?) {
    await this.stop(signal);
    await this.start();
  }

  /** Runs the `berth` command. */
  async cli(args, { input = '', env = {}, cwd = undefined } = {}) {
    const child = spawn(process.execPath, [CLI, ...args], { env: { ...this.env, ...env }, cwd });
    child.stdin.on('error', () => {}).end(input);
    const [bytes, stderr, [code]] = await Promise.all([
      buffer(child.stdout),
      text(child.stderr),
      once(child, 'exit'),
    ]);
    return { code, bytes, stdout: bytes.toString(), stderr };
  }

  session(id) {
    return this.api.sessions.get.query({ id });
  }

  /** The session once nothing is under way any more. */
  async settled(id) {
    await this.api.sandbox.settled.mutate({ id });
    return this.session(id);
  }

  /** Approves a project's settings and gives its new, ready session. */
  async open(folder, options = {}) {
    // Set where the engine can make no network; see scripts/test-engines.mjs.
    const overrides = { network: process.env.BERTH_TEST_NETWORK, ...options.overrides };
    const { id } = await this.api.sessions.create.mutate({ folder, yes: true, ...options, overrides });
    const session = await this.settled(id);
    expect(session.problem).toBeNull();
    expect(session.state).toBe('ready');
    return session;
  }

  /** Runs a shell script in a sandbox, as `berth exec` does, without the cost of a process. */
  async run(id, script) {
    const socket = openSocket(this.address, '/api/exec', { id });
    const output = { 1: [], 2: [] };
    const ended = new Promise((resolve, reject) => {
      socket.on('message', (data, isBinary) =>
        isBinary ? output[data[0]].push(data.subarray(1)) : resolve(JSON.parse(data)),
      );
      socket.on('error', reject).on('close', () => reject(new Error('The socket closed early.')));
    });
    await once(socket, 'open');
    socket.send(JSON.stringify(['sh', '-c', script]));
    socket.send(Buffer.alloc(0));
    return {
      ...(await ended),
      stdout: Buffer.concat(output[1]).toString(),
      stderr: Buffer.concat(output[2]).toString(),
    };
  }

  /** The output of a script that must succeed. */
  async sh(id, script) {
    const { code, problem, stdout, stderr } = await this.run(id, script);
    expect({ code, problem }, `${script}\n${stderr}`).toEqual({ code: 0 });
    return stdout.trim();
  }

  /** Unlike `expect.poll`, this works in hooks too. */
  untilListening(id, port) {
    const ports = async () => (await this.api.preview.listening.query({ id })).map((each) => each.port);
    return vi.waitFor(async () => expect(await ports()).toContain(port), { timeout: 60_000 });
  }

  container(id) {
    const filters = [`label=dev.berth.session=${id}`, 'label=dev.berth.role=sandbox'];
    return podman('ps', '--all', '--format={{.Names}}', ...filters.map((filter) => `--filter=${filter}`));
  }

  /** What Podman holds for this data folder, but for the guest's runtime, which all sessions share. */
  resources() {
    const names = (name, ...command) => this.#owned(...command).map(name);
    return {
      containers: names((each) => each.Names[0], 'ps', '--all'),
      volumes: names((each) => each.Name, 'volume', 'ls').filter((name) => !name.includes('-runtime-')),
      networks: names((each) => each.name, 'network', 'ls'),
      images: names((each) => each.Id, 'images'),
    };
  }

  // Filtered here, because the command line cannot filter by a value with a comma in it.
  #owned(...command) {
    const list = () => JSON.parse(podman(...command, '--format=json', '--filter=label=dev.berth.home'));
    // A listing fails when another test removes something in the middle of it.
    for (let tries = 1; ; tries++) {
      try {
        return list().filter((each) => (each.Labels ?? each.labels)['dev.berth.home'] === this.home);
      } catch (error) {
        if (tries === 5) throw error;
      }
    }
  }

  /** Also forgets the layout that windows remember, so that the next test starts as the first did. */
  async removeSessions() {
    const sessions = await this.api.sessions.list.query();
    await Promise.all(sessions.map(({ id }) => this.api.sessions.remove.mutate({ id, force: true })));
    await this.api.storage.emptyDeleted.mutate();
    for (const key of Object.keys(await this.api.app.preferences.query()))
      await this.api.app.remember.mutate({ key, value: null });
  }

  /** Deletes every session and quits, and fails if that leaves anything in Podman. */
  async [Symbol.asyncDispose]() {
    if (!this.process || this.process.exitCode !== null || this.process.signalCode) await this.start();
    try {
      await this.removeSessions();
    } finally {
      await this.stop();
    }
    const left = this.resources();
    for (const { Name } of this.#owned('volume', 'ls')) podman('volume', 'rm', '--force', Name);
    expect(left).toEqual({ containers: [], volumes: [], networks: [], images: [] });
  }
}

/** One Berth for all tests of a file. */
export function useBerth(options?) {
  const berth = new Berth(options);
  beforeAll(() => berth.start());
  afterAll(() => berth[Symbol.asyncDispose]());
  return berth;
}
