import {
  ArrowDownToLine,
  Ellipsis,
  GitMerge,
  GitPullRequestArrow,
  RefreshCw,
  Undo2,
  Upload,
} from 'lucide-react';
import type { Session } from '../api/client.ts';
import { runCommand } from '../commands/registry.ts';
import { refresh } from '../files/useWatch.ts';
import { IconButton } from '../ui/Button.tsx';
import { Menu, MenuItem, MenuSeparator } from '../ui/Menu.tsx';
import { attempt } from '../ui/toasts.tsx';
import { openGithub, useRemote } from './toolbar.ts';

export function GitMenu({
  session: { id, inPlace, baseBranch },
  small,
}: {
  session: Session;
  small?: boolean;
}) {
  const remote = useRemote(id);
  const items = [
    !inPlace && { command: 'git.land', icon: ArrowDownToLine, label: 'Land the work…' },
    remote && { command: 'git.push', icon: Upload, label: `Push to ${remote.name}…` },
    !inPlace && { command: 'git.update', icon: GitMerge, label: `Update from ${baseBranch ?? 'base'}` },
    { command: 'git.undoDiscard', icon: Undo2, label: 'Undo the last discard or delete' },
  ];
  return (
    <Menu trigger={<IconButton small={small} icon={Ellipsis} label="More git actions" />}>
      {items
        .flatMap((item) => item || [])
        .map(({ command, icon, label }) => (
          <MenuItem key={command} icon={icon} onSelect={() => runCommand(command)}>
            {label}
          </MenuItem>
        ))}
      <MenuSeparator />
      {remote?.github && (
        <MenuItem icon={GitPullRequestArrow} onSelect={() => attempt(() => openGithub(id))}>
          Open on GitHub
        </MenuItem>
      )}
      <MenuItem icon={RefreshCw} onSelect={refresh}>
        Refresh
      </MenuItem>
    </Menu>
  );
}
