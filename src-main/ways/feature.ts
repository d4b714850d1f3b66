import { ComparisonStore } from '../store/ways.ts';
import type { Parts } from './parts.ts';
import { Runner } from './runner.ts';
import { Ways } from './ways.ts';

export function openWays(bench: Parts, stack: AsyncDisposableStack): { ways: Ways } {
  const store = new ComparisonStore(bench.db, bench.changes);
  const runner = stack.use(new Runner(bench, store));
  return { ways: stack.use(new Ways(bench, store, runner)) };
}
