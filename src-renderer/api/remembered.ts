import { useCallback } from 'react';
import { create } from 'zustand';
import { api } from './client.ts';

const SAVE_AFTER_MS = 200;

const useValues = create<Record<string, unknown>>(() => ({}));
const unsaved = new Set<string>();
let timer: number | undefined;

let loaded: Promise<void> | undefined;

/** Resolves once what was remembered is there. Nothing that reads it renders before. */
export const loadRemembered = (): Promise<void> =>
  (loaded ??= api.app.preferences.query().then((values) => useValues.setState(values)));

function save(): void {
  clearTimeout(timer);
  timer = undefined;
  // What fails here is a pane's size or the like, and a lost connection is shown anyway.
  for (const key of unsaved)
    api.app.remember.mutate({ key, value: useValues.getState()[key] }).catch(() => {});
  unsaved.clear();
}
addEventListener('pagehide', save);

export const recall = <T>(key: string, fallback: T): T =>
  (useValues.getState()[key] as T | undefined) ?? fallback;

/** Keeps a value across reloads and restarts. A key that starts with a session's id and `/` goes with that session. */
export function remember(key: string, value: unknown): void {
  useValues.setState({ [key]: value });
  unsaved.add(key);
  // The first change is saved at once, so a reload right after it loses nothing; a drag is saved in steps.
  if (timer !== undefined) return;
  save();
  timer = window.setTimeout(save, SAVE_AFTER_MS);
}

export function useRemembered<T>(key: string, fallback: T): [T, (value: T) => void] {
  const value = useValues((values) => values[key] as T | undefined);
  return [value ?? fallback, useCallback((next: T) => remember(key, next), [key])];
}
