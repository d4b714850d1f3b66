/**
 * The framing on every stream between host and guest. It is Docker's, which the exec stream
 * itself uses too: a channel byte, three zeros, a 32-bit length, then that many bytes.
 */
export const Channel = { message: 0, data: 1, stderr: 2, result: 3, error: 4 } as const;

export interface Frame {
  channel: number;
  payload: Buffer;
}

const HEADER_BYTES = 8;
/** The most that one frame may announce, since the other side is not trusted. */
export const MAX_FRAME_BYTES = 64 * 1024 * 1024;

export function encodeFrame(channel: number, payload: Uint8Array): Buffer {
  const header = Buffer.alloc(HEADER_BYTES);
  header.writeUInt8(channel, 0);
  header.writeUInt32BE(payload.length, 4);
  return Buffer.concat([header, payload]);
}

export const encodeJson = (channel: number, value: unknown): Buffer =>
  encodeFrame(channel, Buffer.from(JSON.stringify(value ?? null)));

export const decodeJson = (frame: Frame): unknown => JSON.parse(frame.payload.toString());

export class FrameDecoder {
  #chunks: Buffer[] = [];
  #buffered = 0;
  #needed = HEADER_BYTES;

  /** The frames that this chunk completes. Throws on anything that is no frame. */
  push(chunk: Buffer): Frame[] {
    this.#chunks.push(chunk);
    this.#buffered += chunk.length;
    if (this.#buffered < this.#needed) return [];

    const frames: Frame[] = [];
    let rest = this.#chunks.length === 1 ? chunk : Buffer.concat(this.#chunks);
    for (this.#needed = HEADER_BYTES; rest.length >= HEADER_BYTES; this.#needed = HEADER_BYTES) {
      const length = rest.readUInt32BE(4);
      if (rest.readUIntBE(1, 3) !== 0 || length > MAX_FRAME_BYTES) throw new Error('Not a valid frame.');
      this.#needed = HEADER_BYTES + length;
      if (rest.length < this.#needed) break;
      frames.push({ channel: rest.readUInt8(0), payload: rest.subarray(HEADER_BYTES, this.#needed) });
      rest = rest.subarray(this.#needed);
    }
    this.#chunks = rest.length > 0 ? [rest] : [];
    this.#buffered = rest.length;
    return frames;
  }
}

export async function* readFrames(source: AsyncIterable<Buffer>): AsyncGenerator<Frame> {
  const decoder = new FrameDecoder();
  for await (const chunk of source) yield* decoder.push(chunk);
}
