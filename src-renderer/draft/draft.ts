import { create } from 'zustand';
import type { Attachment } from '../../src-main/model/message.ts';
import type { Reference } from '../../src-main/model/references.ts';
import { recall, remember, useRemembered } from '../api/remembered.ts';

/** The message that is being written. It survives a reload. */
export interface Draft {
  text: string;
  references: Reference[];
  attachments: Attachment[];
}

export const EMPTY_DRAFT: Draft = { text: '', references: [], attachments: [] };
const keyOf = (sessionId: string) => `${sessionId}/draft`;

export const useDraft = (sessionId: string) => useRemembered(keyOf(sessionId), EMPTY_DRAFT);

export function changeDraft(sessionId: string, change: (draft: Draft) => Partial<Draft>): void {
  const draft = recall(keyOf(sessionId), EMPTY_DRAFT);
  remember(keyOf(sessionId), { ...draft, ...change(draft) });
}

/** Goes up each time the composer is asked to take the focus. */
export const useFocusRequests = create(() => 0);

export function focusComposer(): void {
  remember('panel/chat/open', true);
  useFocusRequests.setState((count) => count + 1, true);
}

/** Adds a chip to a session's draft, and `text` if nothing has been typed yet. */
export function addToDraft(sessionId: string, reference: Reference, text = ''): void {
  changeDraft(sessionId, (draft) => ({
    text: draft.text || text,
    references: [
      ...draft.references.filter((each) => JSON.stringify(each) !== JSON.stringify(reference)),
      reference,
    ],
  }));
  // Whoever reviews goes on to the next line.
  if (reference.kind === 'comment') remember('panel/chat/open', true);
  else focusComposer();
}
