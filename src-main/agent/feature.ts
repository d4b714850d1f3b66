import type { Vault } from '../store/vault.ts';
import type { Tools } from '../workbench.ts';

export function openAgent(_tools: Tools, _stack: AsyncDisposableStack, _vault?: Vault) {
  return {};
}
