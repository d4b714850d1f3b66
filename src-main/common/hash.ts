import { hash, randomBytes } from 'node:crypto';

export const sha256 = (data: string | Uint8Array): string => hash('sha256', data);

export const randomId = (bytes = 4): string => randomBytes(bytes).toString('hex');
