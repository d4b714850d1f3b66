import { once } from 'node:events';
import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { BerthError, messageOf } from '../../common/errors.ts';
import { logged } from '../../common/log.ts';
import { WORKSPACE } from '../../protocol/layout.ts';
import { controlContainer, inspectContainer } from './engine/containers.ts';
import type { Podman } from './engine/engine.ts';
import { labelsFor } from './engine/labels.ts';
import { ensureNetwork, removeNetwork } from './engine/networks.ts';
import { runToEnd } from './engine/oneShot.ts';
import { deleteVolume } from './engine/volumes.ts';
import { limitsFor } from './limits.ts';
import { openPty } from './pty.ts';
import { makeRuntimeVolume, runtimeMounts, runtimeVolumeName, writeKit } from './runtime.ts';
import { startWithGuest, type Temporary } from './temporary.ts';

/** A check that hangs has failed. */
const CHECK_TIMEOUT_MS = 60_000;

/** A container made like a session's, with its guest and a workspace in the data folder, for `berth doctor` to try. */
export interface Trial extends Temporary {
  podman: Podman;
  image: string;
  workspace: string;
}

export async function startTrial(podman: Podman, image: string): Promise<Trial> {
  await using stack = new AsyncDisposableStack();
  const folder = await mkdtemp(path.join(podman.home.data, 'doctor-'));
  stack.defer(() => rm(folder, { recursive: true, force: true }).catch(logged(`Removing ${folder}`)));
  const workspace = path.join(folder, 'workspace');
  await mkdir(workspace);
  const volume = runtimeVolumeName(podman.home);
  stack.defer(() => deleteVolume(podman, volume));
  await makeRuntimeVolume(podman, volume, image);
  const mounts = runtimeMounts(volume, await writeKit(path.join(folder, 'kit')));
  mounts.push({ kind: 'folder', source: workspace, target: WORKSPACE });
  const labels = labelsFor(podman.home, 'temporary');
  const spec = { image, mounts, labels, network: null, limits: limitsFor(podman.facts) };
  const container = stack.use(await startWithGuest(podman, spec, () => ({})));
  const owned = stack.move();
  return { ...container, podman, image, workspace, [Symbol.asyncDispose]: () => owned.disposeAsync() };
}

const shell = ({ handle }: Trial, script: string) =>
  handle.capture({ argv: ['sh', '-ec', script] }, { signal: AbortSignal.timeout(CHECK_TIMEOUT_MS) });

/** Read from inside, since an engine with no cgroup for its containers, as under WSL, takes limits and ignores them. */
export async function checkLimits(trial: Trial): Promise<string> {
  const files = 'memory.max memory/memory.limit_in_bytes pids.max pids/pids.max';
  const { stdout } = await shell(trial, `cd /sys/fs/cgroup; cat ${files}`);
  const [memory, processes] = stdout.toString().split('\n').map(Number);
  const asked = limitsFor(trial.podman.facts);
  const hold = Number(memory) <= (asked.memoryBytes ?? -1) && processes === asked.processes;
  return hold
    ? 'starts, with limits on memory and processes'
    : 'starts; this host cannot limit its memory or processes';
}

/** git makes its objects read-only from the start, and saving a file sets its mode. Some shared folders refuse either. */
export async function checkFolder(trial: Trial): Promise<string> {
  await writeFile(path.join(trial.workspace, 'from-host'), 'written');
  const script = '(umask 222; cat from-host > new); chmod 644 new; mv new from-sandbox';
  const { stderr } = await shell(trial, `cd ${WORKSPACE}; ${script}`);
  const arrived = await readFile(path.join(trial.workspace, 'from-sandbox'), 'utf8').catch(() => '');
  if (arrived === 'written') return 'a mounted folder can be read and written';
  throw new BerthError('engine', "A container cannot write to a folder in Berth's data folder.", {
    fix:
      process.platform === 'darwin'
        ? 'Update Podman, or make its machine anew with CONTAINERS_MACHINE_PROVIDER=applehv: older versions of libkrun refuse read-only files.'
        : 'Set BERTH_HOME to a folder on a local disk, inside your home folder.',
    detail: stderr,
  });
}

export async function checkTerminal({ podman, name }: Trial): Promise<string> {
  let shown = '';
  try {
    // It stays until it is ended, since Podman may drop the last output of a command that exits.
    const argv = ['sh', '-c', 'test -t 0 && echo "terminal-$((6*7))" && read line'];
    const terminal = await openPty(podman, name, argv, [], { cols: 80, rows: 24 });
    using _kill = { [Symbol.dispose]: () => terminal.kill() };
    const { promise: works, resolve } = Promise.withResolvers<boolean>();
    using _ = setTimeout(resolve, CHECK_TIMEOUT_MS, false);
    terminal.onData((output) => {
      shown += output;
      if (shown.includes('terminal-42')) resolve(true);
    });
    terminal.onExit(() => resolve(false));
    if (await works) return 'opens';
  } catch (error) {
    shown += messageOf(error);
  }
  throw new BerthError('engine', 'A terminal does not open in a container.', {
    fix: 'If the detail names pty.node or posix_spawnp, install Berth again. Otherwise mend what `podman exec -it` reports.',
    detail: shown.trim(),
  });
}

const SERVER = `net.createServer((socket) => socket.end('served')).listen(3000, '127.0.0.1', () => console.log('up'))`;

export async function checkPort({ handle }: Trial): Promise<string> {
  const ending = new AbortController();
  using _ = { [Symbol.dispose]: () => ending.abort() };
  using _timeout = setTimeout(() => ending.abort(), CHECK_TIMEOUT_MS);
  const server = new EventTarget();
  let said = '';
  const onOutput = (chunk: Buffer, stream: string) => {
    said += chunk;
    if (stream === 'stdout') server.dispatchEvent(new Event('listening'));
  };
  const ended = handle
    .run({ argv: ['node', '-e', SERVER] }, { signal: ending.signal, onOutput })
    .catch(() => {});
  const answer = once(server, 'listening').then(async () => {
    const connection = await handle.connect(3000);
    return connection && text(connection);
  });
  if ((await Promise.race([answer, ended])) === 'served') return 'a server in a container is reached';
  throw new BerthError('engine', 'A server in a container cannot be reached, so previews would not load.', {
    fix: 'Restart Podman, or its machine, and check again.',
    detail: said.trim(),
  });
}

/** It only starts a container on a session's kind of bridge, and sends nothing. */
export async function checkNetwork({ podman, name, image }: Trial): Promise<string> {
  try {
    await using stack = new AsyncDisposableStack();
    await ensureNetwork(podman, name, 'isolated', labelsFor(podman.home, 'temporary'));
    stack.defer(() => removeNetwork(podman, name));
    await runToEnd(podman, { image, command: ['true'], mounts: [], network: name });
    return 'a container gets one of its own';
  } catch (error) {
    throw new BerthError('engine', 'Podman cannot give a container a network.', {
      fix: 'Install netavark, and passt or slirp4netns. Until then, only sessions whose network is "none" start.',
      detail: messageOf(error),
    });
  }
}

export async function checkFreeze(trial: Trial): Promise<string> {
  const { podman, name } = trial;
  const refusal = await controlContainer(podman, name, 'pause').then(() => '', messageOf);
  if (refusal && !/cgroup|freez/i.test(refusal))
    throw new BerthError('engine', 'Podman cannot pause a container.', { detail: refusal });
  if ((await inspectContainer(podman, name))?.status !== 'paused')
    return 'this host has no freezer, so Berth stops an idle sandbox instead';
  await controlContainer(podman, name, 'unpause');
  await shell(trial, 'true');
  return 'a container pauses and wakes';
}
