import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Command } from 'cmdk';
import { useEffect, useState } from 'react';
import { trpc } from '../api/client.ts';
import { problemOf } from '../api/problem.ts';
import { DialogTitle, Modal, useCloseDialog } from '../ui/Dialog.tsx';
import { FileIcon } from './FileIcon.tsx';
import { editorsOf, openFile } from './open.ts';
import { PathLabel } from './PathLabel.tsx';

export function QuickOpen({ id }: { id: string }) {
  const close = useCloseDialog();
  const [typed, setTyped] = useState('');
  const [entered, setEntered] = useState(false);
  const [, query = '', line] = /^(.*?)(?::(\d*)(?::\d*)?)?$/s.exec(typed) ?? [];
  const found = useQuery({
    ...trpc.files.find.queryOptions({ id, query }),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const open = query
    ? []
    : editorsOf(id)
        .tabs.map((tab) => tab.path)
        .reverse();
  const paths = [...new Set([...open, ...(found.data ?? [])])];
  const behind = found.isPending || found.isPlaceholderData;

  function choose(path: string) {
    close();
    openFile(id, path, line ? Number(line) : undefined);
  }
  // A quick typist's Enter means the best match for all that they typed, not for its first letters.
  useEffect(() => {
    if (!entered || behind) return;
    setEntered(false);
    if (paths[0]) choose(paths[0]);
  });

  return (
    <Modal className="picker">
      <DialogTitle className="visually-hidden">Go to file</DialogTitle>
      <Command label="Go to file" shouldFilter={false} loop vimBindings={false}>
        <Command.Input
          placeholder="Type a file's name, and :line if you like"
          value={typed}
          onValueChange={setTyped}
          onKeyDown={(event) => {
            if (event.key !== 'Enter' || !behind) return;
            event.preventDefault();
            setEntered(true);
          }}
        />
        <Command.List>
          <Command.Empty>
            {found.error ? problemOf(found.error).message : behind ? 'Looking…' : 'No file matches.'}
          </Command.Empty>
          {paths.map((path, place) => (
            // By place, so that the first row is selected again whenever the list is a new one.
            <Command.Item
              key={`${found.dataUpdatedAt} ${path}`}
              value={`${place}`}
              className="menu-item"
              onSelect={() => choose(path)}
            >
              <FileIcon path={path} />
              <PathLabel path={path} />
            </Command.Item>
          ))}
        </Command.List>
      </Command>
    </Modal>
  );
}
