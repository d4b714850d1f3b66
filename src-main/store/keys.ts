import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { BerthError, nullIfMissing } from '../common/errors.ts';
import type { Home } from './home.ts';
import { RecordFormat } from './recordFormat.ts';
import type { Vault } from './vault.ts';

const keysSchema = z.record(
  z.string(),
  z.union([z.object({ sealed: z.string() }), z.object({ plain: z.string() })]),
);
type Keys = z.infer<typeof keysSchema>;

const FORMAT = new RecordFormat('the keys', keysSchema);

/** API keys by the origin that each was given for, so a key never follows a change of address. */
export class KeyStore {
  readonly #file: string;
  /** Keys by their sealed form. The secret store may ask the user first, so they are opened ahead of their use. */
  readonly #opened = new Map<string, string>();
  #opening?: Promise<void>;

  constructor(
    home: Pick<Home, 'data'>,
    private readonly vault?: Vault,
  ) {
    this.#file = path.join(home.data, 'model-keys.json');
    void this.unseal();
  }

  /** Opens the keys that are in the secret store. `get` tells of any that stay sealed. */
  unseal(): Promise<void> {
    const open = async (vault: Vault) => {
      const sealed = Object.values(this.#read()).flatMap((kept) => ('sealed' in kept ? kept.sealed : []));
      const openOne = async (each: string) =>
        this.#opened.set(each, await vault.decrypt(Buffer.from(each, 'base64')));
      await Promise.allSettled(sealed.filter((each) => !this.#opened.has(each)).map(openOne));
    };
    if (!this.vault) return Promise.resolve();
    return (this.#opening ??= open(this.vault)
      .catch(() => {})
      .finally(() => (this.#opening = undefined)));
  }

  get inVault(): boolean {
    return this.vault !== undefined;
  }

  #read(): Keys {
    try {
      return FORMAT.parse(readFileSync(this.#file, 'utf8'));
    } catch (error) {
      if (!(error instanceof BerthError)) return nullIfMissing(error) ?? {};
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
    if (this.#opened.has(kept.sealed)) return this.#opened.get(kept.sealed);
    if (this.vault) {
      void this.unseal();
      throw new BerthError('failed', "The system's secret store has not given Berth the key.", {
        fix: 'Unlock it and try again, or enter the key again in Settings.',
      });
    }
    throw new BerthError(
      'failed',
      "The key is in the system's secret store, which only the desktop app opens.",
      {
        fix: 'Use the desktop app, or enter the key again in Settings.',
      },
    );
  }

  /** An empty key removes it. */
  async set(url: string, key: string): Promise<void> {
    const { origin } = new URL(url);
    const sealed = key && (await this.vault?.encrypt(key))?.toString('base64');
    if (sealed) this.#opened.set(sealed, key);
    const { [origin]: _, ...keys } = this.#read();
    if (key) keys[origin] = sealed ? { sealed } : { plain: key };
    const temporary = `${this.#file}.new`;
    rmSync(temporary, { force: true });
    writeFileSync(temporary, FORMAT.stringify(keys), { mode: 0o600, flush: true });
    renameSync(temporary, this.#file);
  }
}
