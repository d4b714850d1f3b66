import { ComparisonStore } from '../store/ways.ts';
import type { Parts } from './parts.ts';

export function openWays(bench: Parts, _stack: AsyncDisposableStack): { ways: ComparisonStore } {
  return { ways: new ComparisonStore(bench.db, bench.changes) };
}
