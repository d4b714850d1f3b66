import type { Foundation } from '../foundation.ts';

export function openFiles(_foundation: Foundation, _stack: AsyncDisposableStack) {
  return {};
}
