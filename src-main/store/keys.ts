import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { BerthError, nullIfMissing } from '../common/errors.ts';
import type { Home } from './home.ts';
import type { Vault } from './vault.ts';

type Keys = Record<string, { sealed: string } | { plain: string }>;

/** API keys by the origin that each was given for, so a key never follows a change of address. */
export class KeyStore {
  readonly #file: string;

  constructor(
    home: Pick<Home, 'data'>,
    private readonly vault?: Vault,
  ) {
    this.#file = path.join(home.data, 'model-keys.json');
  }

  get inVault(): boolean {
    return this.vault !== undefined;
  }

  #read(): Keys {
    try {
      return JSON.parse(readFileSync(this.#file, 'utf8'));
    } catch (error) {
      // The parser's own message would quote the file.
      if (!(error instanceof SyntaxError)) return nullIfMissing(error) ?? {};
      throw new BerthError('failed', `${this.#file} is damaged.`, {
        fix: 'Delete it, and enter the key again.',
      });
    }
  }

  origins(): string[] {
    return Object.keys(this.#read());
  }

  get(url: string): string | undefined {
    const kept = this.#read()[new URL(url).origin];
    if (!kept || 'plain' in kept) return kept?.plain;
    if (this.vault) return this.vault.decrypt(Buffer.from(kept.sealed, 'base64'));
    throw new BerthError(
      'failed',
      "The key is in the system's secret store, which only the desktop app opens.",
      {
        fix: 'Use the desktop app, or enter the key again in Settings.',
      },
    );
  }

  /** An empty key removes it. */
  set(url: string, key: string): void {
    const { origin } = new URL(url);
    const { [origin]: _, ...keys } = this.#read();
    if (key)
      keys[origin] = this.vault ? { sealed: this.vault.encrypt(key).toString('base64') } : { plain: key };
    const temporary = `${this.#file}.new`;
    rmSync(temporary, { force: true });
    writeFileSync(temporary, JSON.stringify(keys), { mode: 0o600, flush: true });
    renameSync(temporary, this.#file);
  }
}
