import { z } from 'zod';
import { messageOf } from '../common/errors.ts';
import { logged } from '../common/log.ts';
import { followOutput } from '../engine/companions.ts';
import { controlContainer, inspectContainer } from '../engine/containers.ts';
import type { Podman } from '../engine/engine.ts';
import type { Work } from '../sandbox/context.ts';
import type { Environment } from '../sandbox/environment.ts';
import type { Handle } from '../sandbox/handle.ts';
import type { Troubles } from '../sandbox/troubles.ts';
import type { Companion } from '../sessions/settings.ts';
import { companionContainer, startCompanion } from './containers.ts';

/** A first start makes the database, which on a slow disk takes a minute. */
const ANSWER_TIMEOUT_MS = 180_000;
const POSTGRES = /postgres|postgis|pgvector|timescale/;

interface Member {
  companion: Companion;
  /** Aborts when its container has ended. */
  ended: AbortSignal;
}

/** The companions of one run of a sandbox's container. */
export class Crew {
  readonly #members = new Map<string, Member>();
  readonly #dismissed = new AbortController();

  constructor(
    private readonly sandbox: string,
    private readonly troubles: Troubles,
    private readonly log: (source: string, text: string) => void,
  ) {}

  get size(): number {
    return this.#members.size;
  }

  /** One that fails is a trouble and no failure of the sandbox, which the user needs to mend it. */
  async start(work: Work, environment: Environment): Promise<void> {
    for (const [name, companion] of Object.entries(work.session().settings.companions)) {
      const ended = new AbortController();
      this.#members.set(name, { companion, ended: ended.signal });
      try {
        await startCompanion(work, environment, name, companion);
        void this.#follow(work.podman, name)
          .catch((error) => this.#dismissed.signal.aborted || logged(`Following ${name}`)(error))
          .finally(() => ended.abort());
      } catch (error) {
        this.#report(name, `The companion ${name} could not be started: ${messageOf(error)}`);
        ended.abort();
      }
    }
  }

  async #follow(podman: Podman, name: string): Promise<void> {
    const { signal } = this.#dismissed;
    const container = companionContainer(this.sandbox, name);
    for await (const text of followOutput(podman, container, signal))
      if (!signal.aborted) this.log(name, text);
    await controlContainer(podman, container, 'wait');
    const found = await inspectContainer(podman, container);
    // One with no port may be a job that has done its work.
    if (signal.aborted || !found || (found.exitCode === 0 && !this.#members.get(name)?.companion.port))
      return;
    if (found.outOfMemory) this.troubles.outOfMemory(`The companion ${name}`);
    this.#report(name, `The companion ${name} ended with exit code ${found.exitCode}.`);
  }

  #report(source: string, message: string): void {
    this.log(source, `${message}\n`);
    this.troubles.raise({ kind: 'companion', source, message });
  }

  /** Every new guest has to do this. */
  async relay(handle: Handle): Promise<void> {
    for (const [name, { companion }] of this.#members) {
      for (const [from, to] of Object.entries(companion.forward ?? {})) {
        await handle
          .call('companions.relay', { from: Number(from), to }, z.null())
          .catch((error) =>
            this.log(name, `Port ${from} cannot be forwarded to ${to}: ${messageOf(error)}\n`),
          );
      }
    }
  }

  /** Whether all of them came to answer on their ports. */
  async answer(handle: Handle, cancel: AbortSignal): Promise<boolean> {
    const answers = await Promise.all(
      [...this.#members].map(async ([name, { companion, ended }]) => {
        const { port, image, env } = companion;
        if (!port) return true;
        const postgresUser = POSTGRES.test(image) ? (env?.POSTGRES_USER ?? 'postgres') : undefined;
        const timeout = AbortSignal.timeout(ANSWER_TIMEOUT_MS);
        try {
          const signal = AbortSignal.any([cancel, ended, timeout]);
          signal.throwIfAborted();
          await handle.call('companions.await', { port, postgresUser }, z.null(), { signal });
          return true;
        } catch {
          if (timeout.aborted) this.#report(name, `The companion ${name} does not answer on port ${port}.`);
          return false;
        }
      }),
    );
    cancel.throwIfAborted();
    return answers.every(Boolean);
  }

  async control(podman: Podman, action: 'pause' | 'unpause'): Promise<void> {
    await Promise.all(
      [...this.#members.keys()].map(async (name) => {
        const container = companionContainer(this.sandbox, name);
        const status = (await inspectContainer(podman, container))?.status;
        if (status === (action === 'pause' ? 'running' : 'paused'))
          await controlContainer(podman, container, action);
      }),
    );
  }

  /** From here on their ending is no news. */
  dismiss(): void {
    this.#dismissed.abort();
  }
}
