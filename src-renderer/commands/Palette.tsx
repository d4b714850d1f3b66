import { Command as Cmdk } from 'cmdk';
import { useState } from 'react';
import { DialogTitle, Modal, useCloseDialog } from '../ui/Dialog.tsx';
import { describeKeys } from '../ui/keys.ts';
import { attempt } from '../ui/toasts.tsx';
import { availableCommands } from './registry.ts';

/** Every word that is typed must be in the title. Looser matching buries the command that was meant. */
function score(_id: string, search: string, [title = '', group = '']: string[] = []): number {
  const text = `${title} ${group}`.toLowerCase();
  const wanted = search.toLowerCase().trim();
  if (!wanted.split(/\s+/).every((word) => text.includes(word))) return 0;
  return text.startsWith(wanted) ? 1 : 0.5;
}

export function Palette() {
  const close = useCloseDialog();
  const [commands] = useState(() => availableCommands().filter(({ hidden }) => !hidden));
  return (
    <Modal className="picker">
      <DialogTitle className="visually-hidden">Command palette</DialogTitle>
      <Cmdk label="Command palette" filter={score} loop>
        <Cmdk.Input placeholder="Type a command or a session" />
        <Cmdk.List>
          <Cmdk.Empty>Nothing matches.</Cmdk.Empty>
          {[...new Set(commands.map(({ group }) => group))].map((group) => (
            <Cmdk.Group key={group} heading={group}>
              {commands
                .filter((command) => command.group === group)
                .map(({ id, title, icon: Icon, keys, run }) => (
                  <Cmdk.Item
                    key={id}
                    className="menu-item"
                    value={id}
                    keywords={[title, group]}
                    onSelect={() => {
                      close();
                      void attempt(run);
                    }}
                  >
                    {Icon && <Icon aria-hidden />}
                    <span className="grow truncate">{title}</span>
                    {keys && <kbd>{describeKeys(keys)}</kbd>}
                  </Cmdk.Item>
                ))}
            </Cmdk.Group>
          ))}
        </Cmdk.List>
      </Cmdk>
    </Modal>
  );
}
