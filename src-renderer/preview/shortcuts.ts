import type { Shortcut } from '../../src-preload/page/protocol.ts';
import { availableCommands, runKeys } from '../commands/registry.ts';
import { type KeyPress, matchesKeys } from '../ui/keys.ts';
import { isMac } from '../ui/platform.ts';

/** A page can forge a key press, so it reaches only commands that change what is shown. */
const HARMLESS =
  /^(palette\.|tab\.)|^(sidebar|chat|terminal)\.toggle$|^preview\.(logs|responsive|full|pick|address|refresh)$/;

export function pageShortcuts(): Shortcut[] {
  return availableCommands().flatMap(({ id, keys }) => {
    if (!keys || !HARMLESS.test(id)) return [];
    const parts = keys.replace('Mod', isMac ? 'Meta' : 'Ctrl').split('+');
    const [ctrlKey, metaKey, altKey, shiftKey] = [
      parts.includes('Ctrl'),
      parts.includes('Meta'),
      parts.includes('Alt'),
      parts.includes('Shift'),
    ];
    return { key: parts.at(-1)?.toLowerCase() ?? '', ctrlKey, metaKey, altKey, shiftKey };
  });
}

export function runPageKeys(press: KeyPress): void {
  const command = availableCommands().find(({ keys }) => keys && matchesKeys(keys, press));
  if (command && HARMLESS.test(command.id)) runKeys(press);
}
