import {
  ArrowDownToLine,
  FileSearch,
  FolderTree,
  GitBranch,
  GitMerge,
  Search,
  Undo2,
  Upload,
} from 'lucide-react';
import type { Session } from '../api/client.ts';
import { useCommands } from '../commands/registry.ts';
import { QuickOpen } from '../files/QuickOpen.tsx';
import { showSide } from '../files/side.ts';
import { pushInPlace, undoDiscard, updateFromBase } from '../git/actions.tsx';
import { openLandDialog } from '../git/LandDialog.tsx';
import { useRemote } from '../git/toolbar.ts';
import { openDialog } from '../ui/Dialog.tsx';

/** The commands that work from any tab. None of them loads the editor before it is needed. */
export function useFileCommands(session: Session): void {
  const { id, inPlace } = session;
  const disabled = session.state !== 'ready';
  const remote = useRemote(id);
  useCommands([
    ...[
      {
        id: 'file.open',
        title: 'Go to file…',
        icon: FileSearch,
        keys: 'Mod+P',
        disabled,
        run: () => openDialog(<QuickOpen id={id} />),
      },
      {
        id: 'file.tree',
        title: 'Show the file tree',
        icon: FolderTree,
        keys: 'Mod+Shift+E',
        run: () => showSide(id, 'tree'),
      },
      {
        id: 'file.search',
        title: 'Search in files',
        icon: Search,
        keys: 'Mod+Shift+F',
        run: () => showSide(id, 'search'),
      },
    ].map((command) => ({ ...command, group: 'Files' })),
    ...[
      {
        id: 'git.show',
        title: 'Show Source Control',
        icon: GitBranch,
        keys: 'Mod+Shift+G',
        run: () => showSide(id, 'git'),
      },
      {
        id: 'git.land',
        title: 'Land the work…',
        icon: ArrowDownToLine,
        disabled: inPlace || !session.prepared,
        run: () => openLandDialog(session),
      },
      {
        id: 'git.push',
        title: 'Push…',
        icon: Upload,
        disabled: !remote,
        run: () => (inPlace ? pushInPlace(id, remote?.name) : openLandDialog(session, 'push')),
      },
      {
        id: 'git.update',
        title: 'Update from base',
        icon: GitMerge,
        disabled: inPlace || disabled,
        run: () => updateFromBase(session),
      },
      {
        id: 'git.undoDiscard',
        title: 'Undo the last discard or delete',
        icon: Undo2,
        disabled,
        run: () => undoDiscard(id),
      },
    ].map((command) => ({ ...command, group: 'Source Control' })),
  ]);
}
