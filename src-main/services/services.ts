import { StringDecoder } from 'node:string_decoder';
import { isDeepStrictEqual } from 'node:util';
import { BerthError, problemOf } from '../common/errors.ts';
import { logged } from '../common/log.ts';
import { shouldYield, yieldToEventLoop } from '../common/pace.ts';
import { Queue } from '../common/queue.ts';
import type { Events } from '../model/events.ts';
import { notReady } from '../model/sandboxState.ts';
import type { Service } from '../model/settings.ts';
import { SERVICE_VARIABLE, serviceMark } from '../protocol/layout.ts';
import type { Sandboxes } from '../sandbox/sandboxes.ts';
import type { SessionStore } from '../store/sessions.ts';
import type { Logs } from './logs.ts';

/** Even as the shortest lines, this much is logged within a few milliseconds. */
const LOGGED_AT_ONCE_BYTES = 16 * 1024;

export type ServiceState =
  { kind: 'running' } | { kind: 'stopping' } | { kind: 'stopped' } | { kind: 'exited'; code: number };

/** The guest has killed everything long before. */
const STOP_TIMEOUT_MS = 30_000;

interface Run {
  state: ServiceState;
  /** The settings that it was started with. */
  from: unknown;
  cancel: AbortController;
  ended: Promise<void>;
}

/** Runs each session's services for as long as its guest is there. */
export class Services {
  readonly #runs = new Map<string, Map<string, Run>>();
  /** Sessions whose settings changed, and whose services follow as soon as they are not frozen. */
  readonly #outdated = new Set<string>();
  readonly #queue = new Queue();

  constructor(
    private readonly sessions: SessionStore,
    private readonly sandboxes: Sandboxes,
    private readonly logs: Logs,
    private readonly events: Events,
  ) {
    events.on('guestStarted', (id, lost) => {
      const runs = new Map<string, Run>();
      this.#runs.set(id, runs);
      lost.addEventListener('abort', () => {
        if (this.#runs.get(id) === runs) this.#runs.delete(id);
        this.#outdated.delete(id);
        events.emit('servicesChanged', id);
      });
      for (const [name, service] of Object.entries(this.#configured(id))) this.#launch(id, name, service);
    });
    events.on('sandboxConfigured', (id) => {
      this.#outdated.add(id);
      this.#catchUp(id);
    });
    events.on('sessionChanged', (id) => this.#catchUp(id));
  }

  list(id: string) {
    return Object.entries(this.#configured(id)).map(([name, service]) => ({
      name,
      ...service,
      state: this.#runs.get(id)?.get(name)?.state ?? ({ kind: 'stopped' } as ServiceState),
    }));
  }

  /** Starts a service anew, once all processes of its last run have ended. */
  start(id: string, name: string): Promise<void> {
    return this.#enqueue(id, name, async () => {
      this.#named(id, name);
      const { state } = this.sessions.get(id);
      if (state.kind !== 'ready') throw notReady(state);
      await this.#end(id, name);
      this.#launch(id, name, this.#named(id, name));
    });
  }

  /** Resolves when all of its processes have ended. */
  stop(id: string, name: string): Promise<void> {
    return this.#enqueue(id, name, () => {
      this.#named(id, name);
      return this.#end(id, name);
    });
  }

  /** For the user, who may find the sandbox asleep. It also starts a service that is not running. */
  async wakeAndRestart(id: string, name: string): Promise<void> {
    await this.sandboxes.of(id).wake();
    await this.start(id, name);
  }

  async wakeAndStop(id: string, name: string): Promise<void> {
    const sandbox = this.sandboxes.of(id);
    if (sandbox.state.kind === 'paused') await sandbox.wake();
    await this.stop(id, name);
  }

  #enqueue(id: string, name: string, task: () => Promise<void>): Promise<void> {
    return this.#queue.run(task, `${id}/${name}`);
  }

  #configured(id: string): Record<string, Service> {
    return this.sessions.get(id).settings.services;
  }

  #named(id: string, name: string): Service {
    const all = this.#configured(id);
    const service = Object.hasOwn(all, name) && all[name];
    if (service) return service;
    const names = Object.keys(all).join(', ');
    throw new BerthError('not-found', `There is no service "${name}".`, {
      fix: names ? `The services are: ${names}.` : "Add one in the session's settings.",
    });
  }

  #settingsOf(id: string, name: string): unknown {
    return [this.#configured(id)[name], this.sessions.get(id).settings.env];
  }

  #catchUp(id: string): void {
    if (!this.#outdated.has(id) || !this.sessions.has(id) || this.sessions.get(id).state.kind !== 'ready')
      return;
    this.#outdated.delete(id);
    this.events.emit('servicesChanged', id);
    for (const name of new Set([
      ...(this.#runs.get(id)?.keys() ?? []),
      ...Object.keys(this.#configured(id)),
    ])) {
      this.#enqueue(id, name, async () => {
        const run = this.#runs.get(id)?.get(name);
        const wanted = Object.hasOwn(this.#configured(id), name);
        // One that the user stopped stays so.
        const same =
          run?.state.kind === 'stopped' || isDeepStrictEqual(run?.from, this.#settingsOf(id, name));
        if (wanted && same) return;
        await this.#end(id, name);
        if (wanted) this.#launch(id, name, this.#named(id, name));
        else this.#runs.get(id)?.delete(name);
      }).catch(logged(`Restarting ${name} in ${id}`));
    }
  }

  async #end(id: string, name: string): Promise<void> {
    const run = this.#runs.get(id)?.get(name);
    if (!run || run.state.kind === 'stopped') return;
    const { state } = this.sessions.get(id);
    if (state.kind !== 'ready') throw notReady(state);
    this.#show(id, run, { kind: 'stopping' });
    const { handle } = this.sandboxes.of(id);
    const endAll = () =>
      handle.call(
        'services.end',
        { mark: serviceMark(name) },
        {
          signal: AbortSignal.timeout(STOP_TIMEOUT_MS),
        },
      );
    try {
      await endAll();
    } finally {
      run.cancel.abort();
      await run.ended;
      this.#show(id, run, { kind: 'stopped' });
    }
  }

  #launch(id: string, name: string, { command, cwd, port }: Service): void {
    const say = (text: string) => this.logs.append(id, name, text);
    const sayLine = (text: string) => {
      this.logs.endLine(id, name);
      say(`\x1b[2m${text}\x1b[0m\n`);
    };
    const env = {
      FORCE_COLOR: '1',
      // Python holds its output back when that goes to a pipe.
      PYTHONUNBUFFERED: '1',
      ...this.sessions.get(id).settings.env,
      ...(port && { PORT: String(port) }),
      [SERVICE_VARIABLE]: name,
    };
    const cancel = new AbortController();
    const decoder = new StringDecoder();
    sayLine(`$ ${command}`);
    // One pipe for both keeps output and errors in the order in which they were written.
    // Input stays open, since Vite and others quit when it ends.
    const argv = ['sh', '-c', 'exec sh -c "$0" 2>&1', command];
    const { stdout, exited } = this.sandboxes
      .of(id)
      .handle.spawn({ argv, cwd, env }, { signal: cancel.signal, mergeOutput: true });
    async function logOutput(): Promise<void> {
      for await (const chunk of stdout) {
        for (let at = 0; at < chunk.length; at += LOGGED_AT_ONCE_BYTES) {
          if (shouldYield()) await yieldToEventLoop();
          say(decoder.write(chunk.subarray(at, at + LOGGED_AT_ONCE_BYTES)));
        }
      }
    }
    const logging = logOutput();
    const ended = exited
      .finally(() => logging)
      .catch((error) => {
        const { code, message } = problemOf(error);
        if (cancel.signal.aborted || code === 'conflict') return null;
        sayLine(message);
        return 1;
      })
      .then((code) => {
        if (run.state.kind === 'stopping') return sayLine('Stopped.');
        if (code !== null) sayLine(`Ended with exit code ${code}.`);
        this.#show(id, run, code === null ? { kind: 'stopped' } : { kind: 'exited', code });
      });
    const run: Run = { state: { kind: 'running' }, from: this.#settingsOf(id, name), cancel, ended };
    this.#runs.get(id)?.set(name, run);
    this.events.emit('servicesChanged', id);
  }

  #show(id: string, run: Run, state: ServiceState): void {
    run.state = state;
    this.events.emit('servicesChanged', id);
  }
}
