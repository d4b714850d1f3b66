import { availableParallelism, totalmem } from 'node:os';
import { BerthError } from '../../../common/errors.ts';
import { runProgram } from '../../../common/process.ts';
import { Queue } from '../../../common/queue.ts';
import type { MachinePlan } from '../../../sandbox/maintenance.ts';
import { machineList } from './machine.ts';
import { findPodman } from './program.ts';

/** Podman's own 2 GB is too little for a Next.js build. Half is left for the browser and a local model. */
export function sizeMachine(memoryBytes: number, cores: number, platform: NodeJS.Platform): MachinePlan {
  const memoryGb = Math.min(16, Math.max(2, Math.floor(memoryBytes / 2 ** 31)));
  const cpus = Math.min(cores, 8, Math.max(2, cores - 2));
  // The disk's file grows only as it is used.
  const diskGb = 100;
  // WSL ignores these sizes. They are still passed, for a machine under Hyper-V.
  const description =
    platform === 'win32'
      ? 'the memory and cores that WSL allows, which .wslconfig sets'
      : `${memoryGb} GB of memory, ${cpus} cores and a disk that grows up to ${diskGb} GB`;
  return { memoryMb: memoryGb * 1024, cpus, diskGb, description };
}

const usesMachine = () => process.platform !== 'linux' && !process.env.CONTAINER_HOST;

export async function planMachine(podman: string): Promise<MachinePlan | null> {
  const { code, stdout } = await runProgram(podman, ['machine', 'list', '--format', 'json']);
  const none = code === 0 && machineList.parse(JSON.parse(stdout.toString())).length === 0;
  return none ? sizeMachine(totalmem(), availableParallelism(), process.platform) : null;
}

const creating = new Queue();

/** Does nothing if there is a machine by now. The next connection starts it. */
export function createMachine(podman: string): Promise<void> {
  return creating.run(async () => {
    const plan = await planMachine(podman);
    if (!plan) return;
    const sizes = [`--memory=${plan.memoryMb}`, `--cpus=${plan.cpus}`, `--disk-size=${plan.diskGb}`];
    const { code, stderr } = await runProgram(podman, ['machine', 'init', ...sizes]);
    if (code !== 0) {
      throw new BerthError('engine', 'The Podman machine could not be created.', {
        fix: 'Its image is a download, so check your connection.',
        detail: stderr,
      });
    }
  });
}

export const missingMachine = async () => (usesMachine() ? planMachine(findPodman()) : null);

export async function createMissingMachine(): Promise<void> {
  if (usesMachine()) await createMachine(findPodman());
}
