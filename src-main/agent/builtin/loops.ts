import { sha256 } from '../../common/hash.ts';

/** The longest round of calls that counts as a loop. */
const MAX_PERIOD = 4;
const SAME_RESULT_ROUNDS = 3;
/** Output with a time in it differs on each run, so the calls alone count too, with more patience. */
const SAME_CALL_ROUNDS = 8;

function repeats(steps: string[], rounds: number): boolean {
  for (let period = 1; period <= MAX_PERIOD && period * rounds <= steps.length; period++) {
    const tail = steps.slice(-period * rounds);
    if (tail.every((step, index) => step === tail[index % period])) return true;
  }
  return false;
}

/** Notices a model that goes round in circles. */
export class LoopWatch {
  readonly #calls: string[] = [];
  readonly #results: string[] = [];

  /** `warn` is one round short of `stop`, so that the model can be told. */
  note(call: unknown, result: string): 'fine' | 'warn' | 'stop' {
    this.#calls.push(sha256(JSON.stringify(call)));
    this.#results.push(sha256(JSON.stringify([call, result])));
    if (repeats(this.#results, SAME_RESULT_ROUNDS + 1) || repeats(this.#calls, SAME_CALL_ROUNDS))
      return 'stop';
    return repeats(this.#results, SAME_RESULT_ROUNDS) ? 'warn' : 'fine';
  }
}
