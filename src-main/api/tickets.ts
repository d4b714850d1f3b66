import { randomBytes } from 'node:crypto';
import { steadyNow } from '../common/clock.ts';

/** Long enough for a browser's first start. */
export const TICKET_LIFE_MS = 2 * 60_000;

/** Codes that stand for the token once and briefly, where the token itself would show in a command's arguments. */
export class Tickets {
  readonly #deadlines = new Map<string, number>();

  constructor(private readonly now = steadyNow) {}

  issue(): string {
    const ticket = randomBytes(24).toString('base64url');
    this.#deadlines.set(ticket, this.now() + TICKET_LIFE_MS);
    return ticket;
  }

  redeem(ticket: string): boolean {
    const deadline = this.#deadlines.get(ticket);
    this.#deadlines.delete(ticket);
    return deadline !== undefined && this.now() < deadline;
  }
}
