import { isMac } from './platform.ts';

export type KeyPress = Pick<KeyboardEvent, 'key' | 'code' | 'ctrlKey' | 'metaKey' | 'altKey' | 'shiftKey'> & {
  repeat?: boolean;
};

/** `keys` is such as `Mod+Shift+M`, where Mod is Cmd on a Mac and Ctrl elsewhere. */
export function matchesKeys(keys: string, press: KeyPress): boolean {
  const parts = keys.split('+');
  const has = (modifier: string) => parts.includes(modifier);
  // With Alt, or on a layout that is not Latin, only the key's place tells which it is.
  const typed = /^[ -~]$/.test(press.key)
    ? press.key
    : press.code.replace(/^(Key|Digit)/, '').replace('Backquote', '`');
  return (
    typed.toLowerCase() === parts.at(-1)?.toLowerCase() &&
    press.ctrlKey === (has('Ctrl') || (has('Mod') && !isMac)) &&
    press.metaKey === (has('Mod') && isMac) &&
    press.altKey === has('Alt') &&
    press.shiftKey === has('Shift')
  );
}

const MAC_SIGNS: Record<string, string> = { Mod: '⌘', Ctrl: '⌃', Alt: '⌥', Shift: '⇧' };

export function describeKeys(keys: string): string {
  return isMac ? keys.replace(/(\w+)\+/g, (_, name) => MAC_SIGNS[name] ?? name) : keys.replace('Mod', 'Ctrl');
}
