import { PassThrough } from 'node:stream';
import { isDeepStrictEqual } from 'node:util';
import type { Changes } from '../common/changes.ts';
import { messageOf } from '../common/errors.ts';
import type { Sandboxes } from '../sandbox/sandboxes.ts';
import type { SessionStore } from '../store/sessions.ts';
import type { Logs } from './logs.ts';

export type ServiceState = { kind: 'running' } | { kind: 'stopped' } | { kind: 'exited'; code: number };

interface Run {
  state: ServiceState;
  stop: AbortController;
}

/** Runs each session's services for as long as its guest is there. */
export class Services {
  readonly #runs = new Map<string, Map<string, Run>>();

  constructor(
    private readonly sessions: SessionStore,
    private readonly sandboxes: Sandboxes,
    private readonly logs: Logs,
    private readonly changes: Changes,
  ) {
    sandboxes.on('linked', (id) => {
      for (const name of Object.keys(sessions.get(id).settings.services)) this.start(id, name);
    });
    sandboxes.on('configured', (id, before) => {
      const { services, env } = sessions.get(id).settings;
      for (const name of Object.keys({ ...before.services, ...services })) {
        if (!isDeepStrictEqual([before.services[name], before.env], [services[name], env]))
          this.start(id, name);
      }
    });
    sandboxes.on('removed', (id) => this.#runs.delete(id));
  }

  list(id: string) {
    return Object.entries(this.sessions.get(id).settings.services).map(([name, service]) => ({
      name,
      ...service,
      state: this.#runs.get(id)?.get(name)?.state ?? ({ kind: 'stopped' } as ServiceState),
    }));
  }

  /** Starts a service anew, or only ends it if the settings no longer name it. */
  start(id: string, name: string): void {
    const runs = this.#runs.get(id) ?? new Map<string, Run>();
    this.#runs.set(id, runs);
    runs.get(name)?.stop.abort();
    const service = this.sessions.get(id).settings.services[name];
    if (!service) return;
    const run: Run = { state: { kind: 'running' }, stop: new AbortController() };
    runs.set(name, run);
    this.changes.announce('services', id);

    const say = (text: string | Buffer) => this.logs.append(id, `service-${name}`, text);
    const env = { FORCE_COLOR: '1', ...(service.port && { PORT: String(service.port) }) };
    // Input stays open, since Vite and others quit when it ends.
    const body = new PassThrough();
    say(`$ ${service.command}\n`);
    void this.sandboxes
      .of(id)
      .handle.run(
        { argv: ['sh', '-c', service.command], cwd: service.cwd, env },
        { body, background: true, signal: run.stop.signal, onOutput: say },
      )
      .then(
        (code): ServiceState => ({ kind: 'exited', code }),
        (error): ServiceState => {
          if (run.stop.signal.aborted || error.problem?.code === 'conflict') return { kind: 'stopped' };
          say(`${messageOf(error)}\n`);
          return { kind: 'exited', code: 1 };
        },
      )
      .then((state) => {
        body.end();
        run.state = state;
        this.changes.announce('services', id);
      });
  }
}
