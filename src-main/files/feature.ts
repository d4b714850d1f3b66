import type { Foundation } from '../foundation.ts';
import { FileIndex } from './fileIndex.ts';

export function openFiles(_foundation: Foundation, _stack: AsyncDisposableStack) {
  return { fileIndex: new FileIndex() };
}
