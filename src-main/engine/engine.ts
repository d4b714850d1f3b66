import { EventEmitter } from 'node:events';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import type Docker from 'dockerode';
import { BerthError } from '../common/errors.ts';
import { logged } from '../common/log.ts';
import type { Home } from '../store/home.ts';
import { answers, dockerFor, isDown, libpod } from './client.ts';
import { type Endpoint, endpointFromUrl } from './endpoint.ts';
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

/** Finds Podman when it is first needed, and again after losing it. */
export class Engine extends EventEmitter<{ container: [ContainerEvent] }> {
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
      const podman = { docker, program, endpoint, facts: await readFacts(docker, endpoint), home: this.home };
      this.#follow(podman).catch(logged("Following Podman's events"));
      return podman;
    } catch (error) {
      endpoint.stop?.();
      throw error;
    }
  }

  async #locate(program: string): Promise<Endpoint> {
    const url = process.env.CONTAINER_HOST;
    if (!url) {
      return process.platform === 'linux'
        ? localService(program, this.home)
        : machineEndpoint(program, process.platform);
    }
    const endpoint = endpointFromUrl(url);
    if (await answers(endpoint)) return endpoint;
    throw new BerthError('engine', `Podman does not answer at ${url}, which CONTAINER_HOST names.`, {
      fix: 'Start that service, or unset CONTAINER_HOST and Berth starts its own.',
    });
  }

  async #follow({ docker }: Podman): Promise<void> {
    const { signal } = this.#closing;
    try {
      const query = { stream: true, filters: JSON.stringify({ type: ['container'] }) };
      const input = await libpod<Readable>(docker, 'GET', '/events', { query, stream: true, signal });
      for await (const line of createInterface({ input })) {
        const event: { Action: string; Actor: { Attributes: Record<string, string> } } = JSON.parse(line);
        const { name = '', [HOME_LABEL]: owner } = event.Actor.Attributes;
        if (owner === this.home.data) this.emit('container', { action: event.Action, container: name });
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#closing.abort();
    const podman = await this.#connection?.catch(() => undefined);
    podman?.endpoint.stop?.();
  }
}
