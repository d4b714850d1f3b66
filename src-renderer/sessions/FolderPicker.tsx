import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Command as Cmdk } from 'cmdk';
import { Folder, FolderOpen } from 'lucide-react';
import { useState } from 'react';
import { trpc } from '../api/client.ts';
import { DialogTitle, Modal, useCloseDialog } from '../ui/Dialog.tsx';

/** A browser's own folder dialog gives no path, so there Berth lists the folders. */
export function FolderPicker({ onChoose }: { onChoose(folder: string): void }) {
  const close = useCloseDialog();
  const [typed, setTyped] = useState('~/');
  const { data: folders = [] } = useQuery({
    ...trpc.projects.complete.queryOptions({ folder: typed }),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const enter = (folder: string) => setTyped(folder + (folder.includes('\\') ? '\\' : '/'));
  return (
    <Modal className="picker">
      <DialogTitle className="visually-hidden">Open a folder</DialogTitle>
      <Cmdk label="Folder" shouldFilter={false} loop>
        <Cmdk.Input
          value={typed}
          onValueChange={setTyped}
          placeholder="The path of a folder"
          onKeyDown={(event) => {
            if (event.key !== 'Tab' || !folders[0]) return;
            event.preventDefault();
            enter(folders[0]);
          }}
        />
        <Cmdk.List>
          <Cmdk.Item
            className="menu-item"
            value="open"
            disabled={!typed.trim()}
            onSelect={() => {
              onChoose(typed);
              close();
            }}
          >
            <FolderOpen aria-hidden />
            <span className="grow truncate">Open {typed}</span>
            <kbd>Enter</kbd>
          </Cmdk.Item>
          {folders.map((folder, index) => (
            <Cmdk.Item key={folder} className="menu-item" value={folder} onSelect={() => enter(folder)}>
              <Folder aria-hidden />
              <span className="grow truncate">{folder.split(/[\\/]/).at(-1)}</span>
              {index === 0 && <kbd>Tab</kbd>}
            </Cmdk.Item>
          ))}
        </Cmdk.List>
      </Cmdk>
    </Modal>
  );
}
