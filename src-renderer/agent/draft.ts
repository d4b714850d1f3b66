import type { Reference } from '../../src-main/agent/references.ts';
import { recall, remember, useRemembered } from '../api/remembered.ts';

/** The message that is being written. It survives a reload. */
export interface Draft {
  text: string;
  references: Reference[];
}

const EMPTY: Draft = { text: '', references: [] };
const keyOf = (sessionId: string) => `${sessionId}/draft`;

export const useDraft = (sessionId: string) => useRemembered(keyOf(sessionId), EMPTY);

/** Adds a chip to a session's draft, and `text` if nothing has been typed yet. */
export function addToDraft(sessionId: string, reference: Reference, text = ''): void {
  const draft = recall(keyOf(sessionId), EMPTY);
  remember(keyOf(sessionId), { text: draft.text || text, references: [...draft.references, reference] });
  remember('panel/chat/open', true);
}
