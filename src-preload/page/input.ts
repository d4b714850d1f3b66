import { OWN_PATH } from '../../src-main/preview/site.ts';
import type { Channel } from './channel.ts';
import type { Shortcut } from './protocol.ts';

const TELL_INPUT_EVERY_MS = 1000;
const PING_EVERY_MS = 20_000;
/** A tab counts as watched for this long after its last input. */
const WATCHED_MS = 5 * 60_000;

function onInput(listener: () => void): void {
  for (const kind of ['pointermove', 'pointerdown', 'keydown', 'wheel', 'touchstart'])
    addEventListener(kind, (event) => event.isTrusted && listener(), { capture: true, passive: true });
}

/** Keeps the sandbox awake while somebody uses this page in a tab of its own. Opening it counts as input. */
export function pingWhileWatched(): void {
  const ping = fetch.bind(window, `${location.origin}${OWN_PATH}viewing`, { method: 'POST' });
  const [loaded] = performance.getEntriesByType('navigation') as PerformanceNavigationTiming[];
  // Dev servers reload pages with nobody there.
  let lastInput = loaded?.type === 'reload' ? -Infinity : Date.now();
  onInput(() => (lastInput = Date.now()));
  setInterval(() => {
    if (!document.hidden && Date.now() - lastInput < WATCHED_MS) ping().catch(() => {});
  }, PING_EVERY_MS);
}

/** Tells the workbench that the user is there, and hands it the shortcuts that the app does not use itself. */
export function forwardInput(channel: Channel): void {
  let told = -Infinity;
  onInput(() => {
    if (performance.now() - told < TELL_INPUT_EVERY_MS) return;
    told = performance.now();
    channel.send({ type: 'input' });
  });

  let shortcuts: Shortcut[] = [];
  channel.on('shortcuts', (message) => (shortcuts = message.shortcuts));
  const forward = (event: KeyboardEvent) => {
    if (event.defaultPrevented || !event.isTrusted || event.getModifierState('AltGraph')) return;
    const { key, code, ctrlKey, metaKey, altKey, shiftKey } = event;
    const names = [key, code.replace(/^(Key|Digit)/, '').replace('Backquote', '`')].map((each) =>
      each.toLowerCase(),
    );
    const isBold = names.includes('b') && !altKey && (event.target as HTMLElement).isContentEditable;
    const modifiers = ['ctrlKey', 'metaKey', 'altKey', 'shiftKey'] as const;
    const matches = (each: Shortcut) =>
      names.includes(each.key) && modifiers.every((name) => each[name] === event[name]);
    if (isBold || !shortcuts.some(matches)) return;
    event.preventDefault();
    channel.send({ type: 'keys', press: { key, code, ctrlKey, metaKey, altKey, shiftKey } });
  };
  const listenLast = () => {
    removeEventListener('keydown', forward);
    addEventListener('keydown', forward);
  };
  addEventListener('keydown', listenLast, true);
}
