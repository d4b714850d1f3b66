const listeners = new Set<() => void>();

/** Tells that the user is there. Input inside a previewed page reaches the window only this way. */
export function noteInput(): void {
  for (const listener of listeners) listener();
}

export function onInput(listener: () => void): () => void {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

for (const kind of ['pointermove', 'pointerdown', 'keydown', 'wheel', 'touchstart']) {
  addEventListener(kind, noteInput, { capture: true, passive: true });
}
