import { createHash, randomBytes } from 'node:crypto';

export const sha256 = (data: string | Uint8Array): string => createHash('sha256').update(data).digest('hex');

export const randomId = (bytes = 4): string => randomBytes(bytes).toString('hex');
