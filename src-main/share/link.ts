import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { sha256 } from '../common/hash.ts';

export interface ShareLink {
  sessionId: string;
  /** 192 random bits, so no address is ever issued twice. */
  secret: string;
  /** Where it listens; `null` where it goes through the user's tunnel. */
  listen: { address: string; port: number } | null;
  /** The port that Preview showed, for a project with no frontend service. */
  previewPort: number | null;
  lastOpenedAt: number | null;
}

export const newSecret = (): string => randomBytes(24).toString('base64url');

/** What a visitor's cookie holds in place of the secret, which cannot be got back from it. */
export const ticketOf = ({ secret }: ShareLink): string =>
  createHmac('sha256', secret).update('visit').digest('base64url');

export const sameSecret = (a: string, b: string): boolean =>
  timingSafeEqual(Buffer.from(sha256(a)), Buffer.from(sha256(b)));
