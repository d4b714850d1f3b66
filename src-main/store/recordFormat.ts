import { z } from 'zod';
import { BerthError, messageOf, problemOf } from '../common/errors.ts';
import { log } from '../common/log.ts';

type Json = Record<string, unknown>;

/**
 * One kind of JSON that Berth stores. A record without a `version` is of version 1. Each upgrade takes a record one
 * version further as it is read, so one that is never written again stays on disk as it was.
 */
export class RecordFormat<Value> {
  constructor(
    /** As it reads in a sentence, such as "a session". */
    private readonly name: string,
    private readonly schema: z.ZodType<Value>,
    private readonly upgrades: ((record: Json) => Json)[] = [],
  ) {}

  /** Checks a record, and gives it with all that it has: the schema adds, drops and reorders nothing. */
  check(stored: unknown): Value {
    let record = stored;
    let version: unknown = 1;
    if (typeof stored === 'object' && stored !== null && 'version' in stored) {
      const { version: stated, ...rest } = stored;
      [version, record] = [stated, rest];
    }
    if (typeof version !== 'number' || !Number.isInteger(version) || version < 1)
      throw this.#damaged('Its version is no whole number.');
    if (version > this.upgrades.length + 1)
      throw new BerthError('failed', `The record of ${this.name} was written by a newer Berth.`, {
        fix: 'Update Berth.',
      });
    try {
      for (const upgrade of this.upgrades.slice(version - 1)) record = upgrade(record as Json);
    } catch (error) {
      throw this.#damaged(messageOf(error));
    }
    const { error } = this.schema.safeParse(record);
    if (error) throw this.#damaged(z.prettifyError(error));
    return record as Value;
  }

  parse(text: string): Value {
    let stored: unknown;
    try {
      stored = JSON.parse(text);
    } catch {
      // The parser's own message would quote the record, which may hold a secret.
      throw this.#damaged('It is not JSON.');
    }
    return this.check(stored);
  }

  /** For records that the others can do without. One that cannot be read is logged, and stays stored. */
  parseIfSound(text: string): Value | undefined {
    try {
      return this.parse(text);
    } catch (error) {
      const { message, detail = '' } = problemOf(error);
      log(`${message} ${detail}`);
      return undefined;
    }
  }

  stringify(value: Value): string {
    return JSON.stringify(
      this.upgrades.length === 0 ? value : { version: this.upgrades.length + 1, ...value },
    );
  }

  #damaged(detail: string): BerthError {
    return new BerthError('failed', `The record of ${this.name} is damaged.`, { detail });
  }
}
