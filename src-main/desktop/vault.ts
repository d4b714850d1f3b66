import { app, safeStorage } from 'electron';
import type { Vault } from '../store/vault.ts';

/** The Keychain, DPAPI or the Linux keyring; `undefined` where the system has none. */
export async function systemVault(): Promise<Vault | undefined> {
  await app.whenReady();
  // With no keyring Electron falls back to a fixed password, which protects nothing.
  if (
    process.platform === 'linux' &&
    ['basic_text', 'unknown'].includes(safeStorage.getSelectedStorageBackend())
  )
    return undefined;
  return {
    encrypt: (text) => safeStorage.encryptStringAsync(text),
    decrypt: async (data) => (await safeStorage.decryptStringAsync(data)).result,
  };
}
