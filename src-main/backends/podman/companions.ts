import { messageOf } from '../../common/errors.ts';
import { logged } from '../../common/log.ts';
import type { Companion } from '../../model/settings.ts';
import { reportCompanion } from '../../sandbox/companions.ts';
import type { MachineListener } from '../../sandbox/machine.ts';
import { companionContainer, startCompanion } from './companionContainers.ts';
import { followOutput } from './engine/companions.ts';
import { controlContainer, inspectContainer } from './engine/containers.ts';
import type { Podman } from './engine/engine.ts';
import type { PodmanEnvironment } from './environment.ts';
import type { PodmanTask } from './task.ts';

interface Member {
  companion: Companion;
  /** Aborts when its container has ended. */
  ended: AbortSignal;
}

/** The companions of one run of a sandbox's container. */
export class Companions {
  readonly members = new Map<string, Member>();
  readonly #stopping = new AbortController();

  constructor(
    private readonly sandbox: string,
    private readonly listener: MachineListener,
  ) {}

  /** One that fails is reported, and the sandbox starts all the same, since the user needs it to mend the cause. */
  async start(task: PodmanTask, environment: PodmanEnvironment): Promise<void> {
    for (const [name, companion] of Object.entries(task.session().settings.companions)) {
      const ended = new AbortController();
      this.members.set(name, { companion, ended: ended.signal });
      try {
        await startCompanion(task, environment, name, companion);
        void this.#follow(task.podman, name)
          .catch((error) => this.#stopping.signal.aborted || logged(`Following ${name}`)(error))
          .finally(() => ended.abort());
      } catch (error) {
        reportCompanion(
          this.listener,
          name,
          `The companion ${name} could not be started: ${messageOf(error)}`,
        );
        ended.abort();
      }
    }
  }

  async #follow(podman: Podman, name: string): Promise<void> {
    const { signal } = this.#stopping;
    const container = companionContainer(this.sandbox, name);
    for await (const text of followOutput(podman, container, signal))
      if (!signal.aborted) this.listener.log(name, text);
    await controlContainer(podman, container, 'wait');
    const found = await inspectContainer(podman, container);
    // One with no port may be a job that has done its work.
    if (signal.aborted || !found || (found.exitCode === 0 && !this.members.get(name)?.companion.port)) return;
    if (found.outOfMemory) this.listener.troubles.outOfMemory(`The companion ${name}`);
    reportCompanion(this.listener, name, `The companion ${name} ended with exit code ${found.exitCode}.`);
  }

  async control(podman: Podman, action: 'pause' | 'unpause'): Promise<void> {
    await Promise.all(
      [...this.members.keys()].map(async (name) => {
        const container = companionContainer(this.sandbox, name);
        const status = (await inspectContainer(podman, container))?.status;
        if (status === (action === 'pause' ? 'running' : 'paused'))
          await controlContainer(podman, container, action);
      }),
    );
  }

  /** Pauses those that run until the result is disposed. */
  async pauseForNow(podman: Podman): Promise<AsyncDisposable & { allPaused: boolean }> {
    await using paused = new AsyncDisposableStack();
    let allPaused = true;
    for (const name of this.members.keys()) {
      const container = companionContainer(this.sandbox, name);
      if ((await inspectContainer(podman, container))?.status !== 'running') continue;
      try {
        await controlContainer(podman, container, 'pause');
        paused.defer(() =>
          controlContainer(podman, container, 'unpause').catch(logged(`Unpausing ${container}`)),
        );
      } catch {
        // Rootless Podman cannot freeze without cgroup v2 and systemd.
        allPaused = false;
      }
    }
    return Object.assign(paused.move(), { allPaused });
  }

  /** We are stopping them, so their exit is not reported as a crash. */
  expectStop(): void {
    this.#stopping.abort();
  }
}
