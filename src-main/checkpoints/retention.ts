import type { Checkpoint } from '../model/checkpoint.ts';

/** Per session. */
export const RETENTION = {
  /** As many as Last turn keeps. */
  turns: 50,
  /** Those taken on request or before a rewind. */
  others: 50,
  /** What the checkpoints of turns may add together. */
  turnBytes: 10 * 1024 ** 3,
  /** So many turns can be rewound whatever their size. */
  fewestTurns: 3,
};

/** Of checkpoints in the order that they were taken, those that the rule no longer keeps. */
export function expired<Each extends Pick<Checkpoint, 'reason' | 'bytes'>>(all: Each[], rule = RETENTION) {
  const seen = { turns: 0, others: 0, bytes: 0 };
  return all.toReversed().filter(({ reason, bytes }) => {
    if (reason !== 'turn') return ++seen.others > rule.others;
    seen.bytes += bytes;
    return ++seen.turns > rule.turns || (seen.turns > rule.fewestTurns && seen.bytes > rule.turnBytes);
  });
}
