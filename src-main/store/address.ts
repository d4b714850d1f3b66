import { readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { nullIfMissing } from '../common/errors.ts';
import type { Home } from './home.ts';

/** How to reach the process that holds the lease. */
export interface Address {
  port: number;
  token: string;
  pid: number;
  /** `background` was started for a command, and ends by itself when it has nothing to do. */
  host: 'desktop' | 'serve' | 'background';
}

const fileIn = (home: Home) => path.join(home.data, 'lease', 'address.json');

/** It stays through a move of the data folder, and differs in a copy. */
async function leaseId(home: Home): Promise<string> {
  const { dev, ino } = await stat(path.dirname(fileIn(home)), { bigint: true });
  return `${dev}:${ino}`;
}

async function isLeaseHeld(home: Home): Promise<boolean> {
  // Loaded only here, so that a command does not wait for SQLite.
  using lease = (await import('./lease.ts')).takeLease(home);
  return lease === null;
}

export const originOf = (address: Pick<Address, 'port'>): string => `http://127.0.0.1:${address.port}`;

/** The token is in the fragment, which a browser sends to no server. `folder` is a project to open. */
export const urlOf = (address: Pick<Address, 'port' | 'token'>, folder?: string | null): string =>
  `${originOf(address)}/#token=${address.token}${folder ? `&folder=${encodeURIComponent(folder)}` : ''}`;

export async function publishAddress(home: Home, address: Address): Promise<void> {
  const file = fileIn(home);
  await writeFile(`${file}.new`, JSON.stringify({ ...address, lease: await leaseId(home) }), { mode: 0o600 });
  await rename(`${file}.new`, file);
}

export const withdrawAddress = (home: Home): Promise<void> => rm(fileIn(home), { force: true });

/** The address of the lease's holder, if that process is still there. */
export async function readAddress(home: Home): Promise<Address | null> {
  const text = await readFile(fileIn(home), 'utf8').catch(nullIfMissing);
  try {
    const { lease, ...address }: Address & { lease?: string } = JSON.parse(text ?? '');
    process.kill(address.pid, 0);
    // A copy of the data folder has the original's address. Version 0.1.0 did not say whose it is.
    return (lease ? lease === (await leaseId(home)) : await isLeaseHeld(home)) ? address : null;
  } catch {
    return null;
  }
}
