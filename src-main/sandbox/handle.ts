import type { Duplex } from 'node:stream';
import { z } from 'zod';
import { BerthError } from '../common/errors.ts';
import { Channel, type Frame } from '../guest/frames.ts';
import type { OpInput, OpName } from '../guest/ops.ts';
import type { Command } from '../guest/run.ts';
import { type Body, exchange, parseReply } from './exchange.ts';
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

/** The only way into a workspace. */
export class Handle {
  constructor(private readonly access: Access) {}

  async *#frames(
    op: OpName,
    input: unknown,
    { body, signal, background }: CallOptions,
  ): AsyncGenerator<Frame> {
    using _ = background ? null : this.access.hold();
    yield* exchange(await this.access.link(), op, input, body, signal);
  }

  /** Runs one of the guest's operations and gives its checked result, with any bytes that it sent. */
  async call<Name extends OpName, Schema extends z.ZodType>(
    op: Name,
    input: OpInput<Name>,
    schema: Schema,
    options: CallOptions & { maxBytes?: number } = {},
  ): Promise<{ result: z.output<Schema>; data: Buffer }> {
    const data = new Collector(options.maxBytes);
    for await (const frame of this.#frames(op, input, options)) {
      if (frame.channel === Channel.result) return { result: parseReply(frame, schema), data: data.bytes() };
      data.add(frame.payload);
    }
    throw linkLost();
  }

  /** Yields the checked messages that an operation emits. */
  async *messages<Name extends OpName, Schema extends z.ZodType>(
    op: Name,
    input: OpInput<Name>,
    schema: Schema,
    options: CallOptions = {},
  ): AsyncGenerator<z.output<Schema>> {
    for await (const frame of this.#frames(op, input, options)) {
      if (frame.channel === Channel.message) yield parseReply(frame, schema);
    }
  }

  /** Runs a command in the session's environment and gives its exit code. An abort ends all of its processes. */
  async run(command: Command, options: RunOptions): Promise<number> {
    const input = { ...command, env: { ...this.access.env(), ...command.env } };
    for await (const frame of this.#frames('run', input, options)) {
      if (frame.channel === Channel.result)
        return parseReply(frame, z.object({ code: z.int().min(0).max(255) })).code;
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
