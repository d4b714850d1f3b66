/** What an operation in the guest has beside its input. What it returns is the result. */
export interface Io {
  /** The bytes that the host sends after the input. */
  body: AsyncIterable<Buffer>;
  /** Sends bytes to the host. Resolves when there is room for more. */
  write(data: Uint8Array, channel?: number): Promise<void>;
  /** Sends a JSON message ahead of the result. */
  emit(message: unknown): Promise<void>;
  /** Aborts when the host gives up on the operation. */
  signal: AbortSignal;
}

export type Op = (input: never, io: Io) => Promise<unknown>;
