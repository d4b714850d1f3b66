import { useStore } from 'zustand';
import type { ApiClient } from '../api/client.ts';
import { onOutdated } from '../api/outdated.ts';
import { type Buffer, Buffers } from './buffers.ts';
import { UnsavedTexts } from './unsaved.ts';

export let unsavedTexts: UnsavedTexts;
export let buffers: Buffers;

/** Makes this window's buffers, before anything is drawn. */
export function openBuffers(client: ApiClient): void {
  unsavedTexts = new UnsavedTexts(client.files, { shared: localStorage, own: sessionStorage });
  buffers = new Buffers(client.files, unsavedTexts);
  for (const name of ['beforeunload', 'pagehide'])
    addEventListener(name, (event) => unsavedTexts.keepInBrowser() || event.preventDefault());
  onOutdated(({ path, sessionId }) => {
    // The next change, or the next key, tries again.
    if (path === 'files.unsavedVersions' && sessionId) unsavedTexts.storeAgain(sessionId).catch(() => {});
  });
}

export const useBuffers = <Part>(select: (all: Record<string, Buffer | undefined>) => Part): Part =>
  useStore(buffers.store, select);
