import type { Duplex, Readable, Writable } from 'node:stream';
import { PassThrough } from 'node:stream';
import { BerthError } from '../common/errors.ts';
import { logged } from '../common/log.ts';
import type { OutputTail } from '../common/outputTail.ts';
import { Wakeups } from '../common/wakeups.ts';
import { Channel, type Frame } from '../protocol/frames.ts';
import { MAX_LISTENER_CONNECTIONS } from '../protocol/layout.ts';
import type { Command } from '../protocol/operations/processes.ts';
import type {
  OperationInput,
  OperationMessage,
  OperationName,
  OperationResult,
} from '../protocol/operations.ts';
import { OPERATIONS } from '../protocol/operations.ts';
import { asSocket } from './asSocket.ts';
import { type Body, exchange, parseReply, parseResult } from './exchange.ts';
import { type Link, linkLost } from './link.ts';

/** The default bound on what one call collects. */
const MAX_REPLY_BYTES = 16 * 1024 * 1024;

export interface Access {
  /** The link of a ready sandbox. Rejects with a lifecycle conflict in any other state. */
  link(): Promise<Link>;
  /** Keeps the sandbox awake until disposed. */
  hold(): Disposable;
  /** The session's environment variables, as they are now. */
  env(): Record<string, string>;
}

export interface CallOptions {
  /** Bytes for the operation; a command's standard input. */
  body?: Body;
  signal?: AbortSignal;
  /** For what may be frozen halfway, such as a service or a watch: it does not keep the sandbox awake. */
  background?: boolean;
}

export interface RunOptions extends CallOptions {
  /** The command is held back while a returned promise is pending. */
  onOutput(chunk: Buffer, stream: 'stdout' | 'stderr'): unknown;
}

export interface SpawnOptions {
  /** An abort ends all of its processes. */
  signal?: AbortSignal;
  /** Standard error comes in `stdout` too. */
  mergeOutput?: boolean;
}

/** It is held back while its output is not read. */
export interface SandboxProcess {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** Its exit code. Rejects if it was killed, or the sandbox stopped under it. */
  exited: Promise<number>;
  kill(): void;
}

/** The only way into a workspace. */
export class Handle {
  constructor(readonly access: Access) {}

  async *#frames(
    op: OperationName,
    input: unknown,
    { body, signal, background }: CallOptions,
  ): AsyncGenerator<Frame> {
    using _ = background ? null : this.access.hold();
    yield* exchange(await this.access.link(), op, OPERATIONS[op].input.parse(input), body, signal);
  }

  /** Runs one of the guest's operations and gives its checked result, with any bytes that it sent. */
  async call<Name extends OperationName>(
    op: Name,
    input: OperationInput<Name>,
    options: CallOptions & { maxBytes?: number } = {},
  ): Promise<{ result: OperationResult<Name>; data: Buffer }> {
    const data = new Collector(options.maxBytes);
    for await (const frame of this.#frames(op, input, options)) {
      if (frame.channel === Channel.result)
        return { result: parseResult(op, input, frame), data: data.bytes() };
      data.add(frame.payload);
    }
    throw linkLost();
  }

  /** Yields the checked messages that an operation emits. */
  async *messages<Name extends OperationName>(
    op: Name,
    input: OperationInput<Name>,
    options: CallOptions = {},
  ): AsyncGenerator<OperationMessage<Name>> {
    for await (const frame of this.#frames(op, input, options)) {
      if (frame.channel === Channel.message)
        yield parseReply(frame, OPERATIONS[op].message) as OperationMessage<Name>;
    }
  }

  /** Runs a command in the session's environment and gives its exit code. An abort ends all of its processes. */
  async run(command: Command, options: RunOptions): Promise<number> {
    const input = { ...command, env: { ...this.access.env(), ...command.env } };
    for await (const frame of this.#frames('run', input, options)) {
      if (frame.channel === Channel.result) return parseResult('run', input, frame).code;
      await options.onOutput(frame.payload, frame.channel === Channel.stderr ? 'stderr' : 'stdout');
    }
    throw linkLost();
  }

  /** Runs a command and collects its output, up to `maxBytes` of each kind. */
  async capture(command: Command, options: CallOptions & { maxBytes?: number } = {}) {
    const output = { stdout: new Collector(options.maxBytes), stderr: new Collector(options.maxBytes) };
    const code = await this.run(command, {
      ...options,
      onOutput: (chunk, stream) => output[stream].add(chunk),
    });
    return { code, stdout: output.stdout.bytes(), stderr: output.stderr.bytes().toString().trim() };
  }

  /** Runs a command, and keeps the end of its output in `tail`. `onText` gets all of it as it comes. */
  async runKeepingTail(
    command: Command,
    tail: OutputTail,
    options: CallOptions & { onText?(text: string): void } = {},
  ): Promise<number> {
    return this.run(command, {
      ...options,
      onOutput(chunk, stream) {
        const text = tail.add(chunk, stream);
        options.onText?.(text);
      },
    });
  }

  /** Starts a long-lived process. It is no hold, so it may be frozen with the sandbox. */
  spawn(command: Command, { signal, mergeOutput }: SpawnOptions = {}): SandboxProcess {
    const [stdin, stdout, stderr] = [new PassThrough(), new PassThrough(), new PassThrough()];
    const killing = new AbortController();
    const stopping = AbortSignal.any([killing.signal, ...(signal ? [signal] : [])]);
    async function onOutput(chunk: Buffer, stream: 'stdout' | 'stderr'): Promise<void> {
      const target = mergeOutput || stream === 'stdout' ? stdout : stderr;
      if (target.destroyed || target.write(chunk)) return;
      // A reader that has gone must not hold the process up.
      const wakeups = new Wakeups(stopping);
      target.on('drain', wakeups.wake).on('close', wakeups.wake);
      await wakeups.next();
      target.off('drain', wakeups.wake).off('close', wakeups.wake);
    }
    const exited = this.run(command, { body: stdin, background: true, signal: stopping, onOutput }).finally(
      () => {
        for (const stream of [stdin, stdout, stderr]) stream.end();
      },
    );
    return { stdin, stdout, stderr, exited, kill: () => killing.abort() };
  }

  /**
   * Listens inside the sandbox, and gives each connection that is made there to `onConnection`. It is no hold.
   * It ends, with its connections, when `signal` aborts or the guest is gone.
   */
  async listen(
    where: OperationInput<'ports.listen'>,
    onConnection: (connection: Duplex) => void,
    signal: AbortSignal,
  ): Promise<{ port: number }> {
    const link = await this.access.link();
    const listening = Promise.withResolvers<{ port: number }>();
    const open = new Set<Duplex>();
    const accept = async (number: number) => {
      const connection = await link.accept(number);
      if (!connection) return;
      if (signal.aborted || open.size >= MAX_LISTENER_CONNECTIONS) return void connection.destroy();
      open.add(connection.on('close', () => open.delete(connection)));
      onConnection(asSocket(connection));
    };
    const follow = async () => {
      for await (const frame of exchange(link, 'ports.listen', where, undefined, signal)) {
        const message = parseReply(frame, OPERATIONS['ports.listen'].message);
        if ('port' in message) listening.resolve(message);
        // One at a time, so that a guest cannot make the host open streams without end.
        else await accept(message.connection).catch(logged('Accepting a connection'));
      }
    };
    follow()
      .catch(listening.reject)
      .finally(() => {
        for (const connection of open) connection.destroy();
      });
    return listening.promise;
  }

  /** A connection to a port on the sandbox's loopback, or `null` if nothing listens. It is no hold. */
  async connect(port: number): Promise<Duplex | null> {
    return (await this.access.link()).connect(port);
  }

  env(): Record<string, string> {
    return this.access.env();
  }
}

class Collector {
  readonly #chunks: Buffer[] = [];
  #size = 0;

  constructor(private readonly maxBytes = MAX_REPLY_BYTES) {}

  add(chunk: Buffer): void {
    this.#size += chunk.length;
    if (this.#size > this.maxBytes)
      throw new BerthError('too-large', 'The sandbox sent more than Berth takes at once.');
    if (chunk.length > 0) this.#chunks.push(chunk);
  }

  bytes(): Buffer {
    return Buffer.concat(this.#chunks);
  }
}

/** For a guest that is linked already, in a machine that no rule puts to sleep. */
export const accessThrough = (link: Link, env: Access['env']): Access => ({
  link: async () => link,
  hold: () => new DisposableStack(),
  env,
});
