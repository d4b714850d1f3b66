import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import http from 'node:http';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';
import { connectApi } from '../../src-main/api/client.ts';
import { ROOT } from '../support/tools.mjs';

export const IMAGE = 'localhost/berth-base';
const CLI = path.join(ROOT, 'dist/cli.js');
/** Podman's defaults can exceed a host's hard limits. */
export const ULIMITS = ['--ulimit=nofile=16384:16384', '--ulimit=nproc=4096:4096'];

export const run = async (file, args, options) =>
  (await promisify(execFile)(file, args, { maxBuffer: 1e9, ...options })).stdout.trim();
export const podman = (...args) => run('podman', args);

export const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

export async function time(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The median of each measure. They take turns, so that a slow moment hits all alike; the first round only warms up. */
export async function medians(rounds, ...measures) {
  const results = measures.map(() => []);
  for (let round = 0; round <= rounds; round++) {
    for (const [index, measure] of measures.entries()) results[index].push(await measure(round));
  }
  return results.map((each) => median(each.slice(1)));
}

export async function until(condition) {
  const deadline = performance.now() + 120_000;
  while (!(await Promise.try(condition).catch(() => false))) {
    if (performance.now() > deadline) throw new Error(`Gave up waiting for ${condition}`);
    await delay(50);
  }
}

/** Gets a loopback URL, and gives the size of its body. */
export async function get(url, { headers, body, ...options } = {}) {
  const { host, port, pathname, search } = new URL(url);
  const request = http.request({
    host: '127.0.0.1',
    port,
    path: pathname + search,
    headers: { host, ...headers },
    ...options,
  });
  const [response] = await once(request.end(body), 'response');
  let size = 0;
  await once(
    response.on('data', (chunk) => (size += chunk.length)),
    'end',
  );
  if (response.statusCode >= 300) throw new Error(`${url} answered ${response.statusCode}.`);
  return size;
}

const figure = (value, unit) => `${Number(value.toPrecision(3)).toLocaleString('en')} ${unit}`.trim();

/** Prints one row. `atMost` and `atLeast` bound the ratio to the peer or, with no peer, the value itself. */
export function report(work, value, unit, { peer, beside, atMost, atLeast } = {}) {
  const judged = peer === undefined ? value : value / peer;
  const bound = atMost ?? atLeast;
  const target =
    bound === undefined ? '' : `${atMost ? '≤' : '≥'} ${figure(bound, peer === undefined ? unit : '')}`;
  const verdict =
    bound === undefined ? '' : (atMost ? judged <= atMost : judged >= atLeast) ? 'met' : '**missed**';
  const compared = peer === undefined ? ['', ''] : [`${figure(peer, unit)}, ${beside}`, figure(judged, '')];
  console.log(`| ${[work, figure(value, unit), ...compared, target, verdict].join(' | ')} |`);
}

/** A Berth with a data folder of its own, and all that one part of the benchmark starts beside it. */
export class Bench extends AsyncDisposableStack {
  static async start(nodeOptions = []) {
    const bench = new Bench();
    bench.folder = bench.adopt(mkdtempSync(path.join(tmpdir(), 'berth-bench-')), (folder) =>
      rmSync(folder, { recursive: true, force: true }),
    );
    bench.home = path.join(bench.folder, 'data');
    bench.env = { ...process.env, BERTH_HOME: bench.home };
    bench.process = spawn(process.execPath, [...nodeOptions, CLI, 'serve'], {
      env: bench.env,
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    bench.url = String(await once(bench.process.stdout, 'data')).trim();
    bench.address = JSON.parse(readFileSync(path.join(bench.home, 'lease/address.json'), 'utf8'));
    bench.api = connectApi(bench.address).api;
    await bench.api.settings.update.mutate({ turnedAwaySeconds: 3600, sandboxLimit: 100 });
    bench.defer(async () => {
      for (const { id } of await bench.api.sessions.list.query())
        await bench.api.sessions.remove.mutate({ id, force: true });
      bench.process.kill();
      await once(bench.process, 'exit');
      const runtime = await podman('volume', 'ls', '--quiet', `--filter=label=dev.berth.home=${bench.home}`);
      if (runtime) await podman('volume', 'rm', runtime);
    });
    return bench;
  }

  cli(...args) {
    return run(process.execPath, [CLI, ...args], { env: this.env });
  }

  /** A committed project. `files` is any iterable of names and contents. */
  async project(files) {
    const folder = mkdtempSync(path.join(this.folder, 'project-'));
    for (const [name, contents] of files) {
      mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
      writeFileSync(
        path.join(folder, name),
        typeof contents === 'string' ? contents : JSON.stringify(contents),
      );
    }
    const git = (...args) =>
      run('git', [
        '-C',
        folder,
        '-c',
        'user.name=Bench',
        '-c',
        'user.email=bench@localhost',
        '-c',
        'gc.auto=0',
        ...args,
      ]);
    await git('init', '--quiet');
    await git('add', '--all');
    await git('commit', '--quiet', '--message=Start');
    return folder;
  }

  async open(folder, options) {
    const { id } = await this.api.sessions.create.mutate({ folder, yes: true, ...options });
    await this.api.sandbox.settled.mutate({ id });
    const session = await this.api.sessions.get.query({ id });
    if (session.problem) throw new Error(`${session.problem.message}\n${session.problem.detail}`);
    const container = await podman('ps', '--format={{.Names}}', `--filter=label=dev.berth.session=${id}`);
    return { ...session, container };
  }

  /** A bare container with one port published on loopback. */
  async publish(port, ...args) {
    const name = await podman('run', '--detach', ...ULIMITS, `--publish=127.0.0.1::${port}`, ...args);
    this.defer(() => podman('rm', '--force', '--time=0', name));
    const url = `http://${await podman('port', name, String(port))}`;
    await until(() => get(url).then(() => true));
    return { name, url };
  }
}
