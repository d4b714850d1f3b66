import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { sha256 } from '../common/hash.ts';
import type { ShareLink } from '../model/shareLink.ts';

export const newSecret = (): string => randomBytes(24).toString('base64url');

/** What a visitor's cookie holds in place of the secret, which cannot be got back from it. */
export const ticketOf = ({ secret }: ShareLink): string =>
  createHmac('sha256', secret).update('visit').digest('base64url');

export const sameSecret = (a: string, b: string): boolean =>
  timingSafeEqual(Buffer.from(sha256(a)), Buffer.from(sha256(b)));
