import type { LucideIcon } from 'lucide-react';
import { type RefObject, useEffect, useRef } from 'react';
import { desktop } from '../api/launch.ts';
import { isDialogOpen } from '../ui/Dialog.tsx';
import { type KeyPress, matchesKeys } from '../ui/keys.ts';
import { isMac } from '../ui/platform.ts';
import { attempt } from '../ui/toasts.tsx';

export interface Command {
  id: string;
  title: string;
  group: string;
  icon?: LucideIcon;
  keys?: string;
  /** Its keys work in a terminal too, where Ctrl and a letter otherwise belong to the shell. */
  inTerminal?: boolean;
  /** Holding its keys down runs it only once. */
  noRepeat?: boolean;
  /** Left out of the palette. */
  hidden?: boolean;
  disabled?: boolean;
  run(): unknown;
}

const sources = new Set<RefObject<Command[]>>();

/** Offers commands to the palette, the keyboard and the native menus while the component is mounted. */
export function useCommands(commands: Command[]): void {
  const latest = useRef(commands);
  latest.current = commands;
  useEffect(() => {
    sources.add(latest);
    return () => void sources.delete(latest);
  }, []);
}

export const availableCommands = (): Command[] =>
  [...sources].flatMap(({ current }) => current).filter(({ disabled }) => !disabled);

export function runCommand(id: string): void {
  const command = availableCommands().find((each) => each.id === id);
  if (command) void attempt(command.run);
}

/** Runs the command that a key press stands for, and says whether there was one. */
export function runKeys(press: KeyPress, inTerminal = false): boolean {
  if (isDialogOpen()) return false;
  const command = availableCommands().find(({ keys }) => keys && matchesKeys(keys, press));
  if (!command || (inTerminal && !command.inTerminal && !(isMac && press.metaKey))) return false;
  if (!(press.repeat && command.noRepeat)) void attempt(command.run);
  return true;
}

addEventListener(
  'keydown',
  (event) => {
    // AltGr arrives as Ctrl and Alt on Windows, and types letters.
    if (!(event.ctrlKey || event.metaKey) || event.getModifierState('AltGraph')) return;
    if (!runKeys(event, event.target instanceof Element && event.target.closest('.xterm') !== null)) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
desktop?.onCommand((id) => isDialogOpen() || runCommand(id));
