import { StringDecoder } from 'node:string_decoder';

/** The end of a program's output, as text. A character that two chunks cut in half stays whole. */
export class OutputTail {
  text = '';
  readonly #decoders = new Map<string, StringDecoder>();

  constructor(private readonly maxChars: number) {}

  /** Gives the chunk's own text. */
  add(chunk: Buffer, stream = 'stdout'): string {
    const decoder = this.#decoders.get(stream) ?? new StringDecoder();
    this.#decoders.set(stream, decoder);
    const text = decoder.write(chunk);
    this.text = (this.text + text).slice(-this.maxChars);
    return text;
  }
}
