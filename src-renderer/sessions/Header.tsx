import './sessions.css';
import {
  Ellipsis,
  FolderPen,
  GitBranch,
  Hammer,
  PanelLeft,
  Pencil,
  Play,
  Settings2,
  Square,
  Trash2,
} from 'lucide-react';
import { Popover } from 'radix-ui';
import { api, type Session } from '../api/client.ts';
import { type Command, runCommand, useCommands } from '../commands/registry.ts';
import { startSandbox } from '../sandbox/actions.ts';
import { NetworkMenu } from '../sandbox/NetworkMenu.tsx';
import { STATE_LABELS, StateMark } from '../sandbox/StateMark.tsx';
import { Button, IconButton } from '../ui/Button.tsx';
import { Menu, MenuItem } from '../ui/Menu.tsx';
import { deleteSession, editSettings, rebuild, renameSession } from './actions.tsx';
import { Details } from './Details.tsx';

function sessionCommands(session: Session): Command[] {
  const { id, state } = session;
  const up = state === 'ready' || state === 'paused' || state === 'preparing';
  return [
    { id: 'session.rename', title: 'Rename…', icon: Pencil, run: () => renameSession(session) },
    { id: 'session.settings', title: 'Edit settings…', icon: Settings2, run: () => editSettings(session) },
    {
      id: 'session.rebuild',
      title: 'Rebuild…',
      icon: Hammer,
      disabled: state === 'awaiting-approval',
      run: () => rebuild(session),
    },
    up
      ? {
          id: 'sandbox.stop',
          title: 'Stop sandbox',
          icon: Square,
          run: () => api.sandbox.stop.mutate({ id }),
        }
      : {
          id: 'sandbox.start',
          title: 'Start sandbox',
          icon: Play,
          disabled: state === 'awaiting-approval',
          run: () => startSandbox(id),
        },
    { id: 'session.delete', title: 'Delete session…', icon: Trash2, run: () => deleteSession(session) },
  ].map((command) => ({ ...command, group: 'Session' }));
}

export function Header({ session }: { session: Session }) {
  const commands = sessionCommands(session);
  useCommands(commands);
  return (
    <header className="session-header toolbar">
      <IconButton
        icon={PanelLeft}
        label="Toggle the sidebar"
        keys="Mod+B"
        onClick={() => runCommand('sidebar.toggle')}
      />
      <span className="session-project truncate muted">{session.projectName}</span>
      <h1 className="truncate">{session.name}</h1>
      <span className="badge">
        {session.branch ? <GitBranch aria-hidden /> : <FolderPen aria-hidden />}
        <span className="truncate">{session.branch ?? 'In place'}</span>
      </span>
      <span className="grow" />
      <Popover.Root>
        <Popover.Trigger asChild>
          <Button variant="ghost" aria-label={`Sandbox: ${STATE_LABELS[session.state]}`}>
            <StateMark state={session.state} />
            {STATE_LABELS[session.state]}
          </Button>
        </Popover.Trigger>
        <Popover.Portal>
          <Popover.Content
            className="popover session-details"
            aria-label="Session details"
            align="end"
            sideOffset={4}
            collisionPadding={8}
          >
            <Details session={session} />
          </Popover.Content>
        </Popover.Portal>
      </Popover.Root>
      <NetworkMenu session={session} />
      <Menu trigger={<IconButton icon={Ellipsis} label="Session actions" />}>
        {commands.map(({ id, title, icon, disabled }) => (
          <MenuItem
            key={id}
            icon={icon}
            disabled={disabled}
            danger={id === 'session.delete'}
            onSelect={() => runCommand(id)}
          >
            {title}
          </MenuItem>
        ))}
      </Menu>
    </header>
  );
}
