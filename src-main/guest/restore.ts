import { BerthError } from '../common/errors.ts';
import type { RestoreStep } from '../protocol/operations/snapshots.ts';
import type { Handlers } from './operation.ts';
import { overwriterIn } from './overwrite.ts';
import { falseIfForbidden } from './permitted.ts';
import { replaceIfUnchanged } from './replaceFile.ts';

/** Cuts a body into parts of given lengths. */
class BodyParts {
  readonly #chunks: AsyncIterator<Buffer>;
  #unread: Buffer = Buffer.alloc(0);
  #leftOfPart = 0;

  constructor(body: AsyncIterable<Buffer>) {
    this.#chunks = body[Symbol.asyncIterator]();
  }

  /** The next part. What was not read of the last one is passed over. */
  async next(length: number): Promise<AsyncIterable<Buffer>> {
    if (this.#leftOfPart > 0) for await (const _ of this.#read());
    this.#leftOfPart = length;
    return this.#read();
  }

  async *#read(): AsyncGenerator<Buffer> {
    while (this.#leftOfPart > 0) {
      if (this.#unread.length === 0) {
        const { done, value } = await this.#chunks.next();
        if (done) throw new BerthError('cancelled', 'The input was cut off.');
        this.#unread = value;
      }
      const chunk = this.#unread.subarray(0, this.#leftOfPart);
      this.#unread = this.#unread.subarray(chunk.length);
      this.#leftOfPart -= chunk.length;
      yield chunk;
    }
  }
}

export const restoreHandlers = {
  async 'snapshot.restore'({ root, steps, inUse }, io) {
    const parts = new BodyParts(io.body);
    const take = inUse
      ? async (step: RestoreStep, contents: AsyncIterable<Buffer>) =>
          (await replaceIfUnchanged(root, step, inUse, contents).catch(falseIfForbidden)) ? [] : [step.path]
      : overwriterIn(root);
    const notRestored: string[][] = [];
    for (const step of steps) {
      io.signal.throwIfAborted();
      notRestored.push(await take(step, await parts.next(step.length)));
    }
    return notRestored;
  },
} satisfies Partial<Handlers>;
