import { EventEmitter } from 'node:events';
import type Docker from 'dockerode';
import { BerthError } from '../../../common/errors.ts';
import type { Home } from '../../../store/home.ts';
import { answers, dockerFor, isDown } from './client.ts';
import { type Endpoint, endpointFromUrl } from './endpoint.ts';
import { type EventListener, followEvents } from './events.ts';
import { type Facts, readFacts } from './facts.ts';
import { HOME_LABEL } from './labels.ts';
import { machineEndpoint } from './machine.ts';
import { findPodman } from './program.ts';
import { localService } from './service.ts';

/** A working connection to Podman. */
export interface Podman {
  docker: Docker;
  program: string;
  endpoint: Endpoint;
  facts: Facts;
  home: Home;
}

export interface ContainerEvent {
  action: string;
  container: string;
}

interface EngineEvents {
  container: [ContainerEvent];
  /** Events are followed again after a gap, in which anything may have happened. */
  resumed: [];
}

/** Finds Podman when it is first needed, and again after losing it. */
export class Engine extends EventEmitter<EngineEvents> {
  #following: AbortController | undefined;
  #hasFollowed = false;
  #connection: Promise<Podman> | undefined;
  readonly #closing = new AbortController();

  constructor(private readonly home: Home) {
    super();
  }

  async connect(): Promise<Podman> {
    const known = this.#connection;
    // Asked each time, since a caller may learn that the service died before the event stream does.
    if (known && (await isDown((await known).endpoint)) && this.#connection === known)
      this.#connection = undefined;
    this.#connection ??= this.#open().catch((error) => {
      this.#connection = undefined;
      throw error;
    });
    return this.#connection;
  }

  async #open(): Promise<Podman> {
    this.#closing.signal.throwIfAborted();
    const program = findPodman();
    const endpoint = await this.#locate(program);
    try {
      const docker = dockerFor(endpoint);
      const podman = { docker, program, endpoint, facts: await readFacts(endpoint), home: this.home };
      this.#follow(podman);
      return podman;
    } catch (error) {
      endpoint.stop?.();
      throw error;
    }
  }

  async #locate(program: string): Promise<Endpoint> {
    const { signal } = this.#closing;
    const url = process.env.CONTAINER_HOST;
    if (!url) {
      return process.platform === 'linux'
        ? localService(program, this.home, signal)
        : machineEndpoint(program, process.platform, signal);
    }
    const endpoint = endpointFromUrl(url);
    if (await answers(endpoint, signal)) return endpoint;
    throw new BerthError('engine', `Podman does not answer at ${url}, which CONTAINER_HOST names.`, {
      fix: 'Start that service, or unset CONTAINER_HOST and Berth starts its own.',
    });
  }

  #follow({ docker }: Podman): void {
    this.#following?.abort();
    this.#following = new AbortController();
    const listener: EventListener = {
      event: (action, { name = '', [HOME_LABEL]: owner }) => {
        if (owner === this.home.data) this.emit('container', { action, container: name });
      },
      opened: () => {
        if (this.#hasFollowed) this.emit('resumed');
        this.#hasFollowed = true;
      },
    };
    void followEvents(docker, listener, AbortSignal.any([this.#closing.signal, this.#following.signal]));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#closing.abort();
    const podman = await this.#connection?.catch(() => undefined);
    podman?.endpoint.stop?.();
  }
}
