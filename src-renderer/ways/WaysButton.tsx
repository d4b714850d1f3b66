import { Split } from 'lucide-react';
import type { Choice } from '../../src-main/model/message.ts';
import type { Models } from '../agent/useChat.ts';
import type { Session } from '../api/client.ts';
import { useCommands } from '../commands/registry.ts';
import { IconButton } from '../ui/Button.tsx';
import { openDialog } from '../ui/Dialog.tsx';
import { attempt } from '../ui/toasts.tsx';
import { showCompare, useComparison } from './mode.ts';
import { WaysDialog } from './WaysDialog.tsx';

export const askForWays = (id: string, models: Models, choice: Choice) =>
  openDialog(<WaysDialog id={id} models={models} choice={choice} />);

const KEYS = 'Mod+Alt+Enter';

interface Props {
  session: Session;
  models: Models;
  choice: Choice;
  disabled: boolean;
}

/** In the composer. While the session has ways, it leads to them. */
export function WaysButton({ session: { id }, models, choice, disabled }: Props) {
  const has = Boolean(useComparison(id, 'ways'));
  const label = has ? 'Show the ways' : 'Send several ways';
  const run = () => (has ? showCompare(id, 'ways') : askForWays(id, models, choice));
  useCommands([{ id: 'ways.send', title: label, group: 'Agent', icon: Split, keys: KEYS, disabled, run }]);
  return (
    <IconButton icon={Split} label={label} keys={KEYS} disabled={disabled} onClick={() => attempt(run)} />
  );
}
