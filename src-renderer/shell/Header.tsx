import { useHead } from '../git/useHead.ts';
import '../sessions/sessions.css';
import { Ellipsis, FolderPen, GitBranch, PanelLeft, Pin, Plug } from 'lucide-react';
import { Popover } from 'radix-ui';
import type { Session } from '../api/client.ts';
import { runCommand, useCommands } from '../commands/registry.ts';
import { NetworkMenu } from '../network/NetworkMenu.tsx';
import { STATE_LABELS, StateMark } from '../sandbox/StateMark.tsx';
import { SessionMenuItems, useSessionCommands } from '../sessionMenu/commands.tsx';
import { Details } from '../sessionMenu/Details.tsx';
import { claimPort } from '../sessions/actions.tsx';
import { Button, IconButton } from '../ui/Button.tsx';
import { Menu } from '../ui/Menu.tsx';

export function Header({ session }: { session: Session }) {
  useCommands(useSessionCommands(session));
  const branch = useHead(session) ?? session.branch;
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
      {!session.branch && (
        <span className="badge">
          <FolderPen aria-hidden />
          <span className="truncate">{session.inPlace ? 'In place' : 'Private copy'}</span>
        </span>
      )}
      {branch && (
        <span className="badge">
          <GitBranch aria-hidden />
          <span className="truncate">{branch}</span>
        </span>
      )}
      <span className="grow" />
      {session.localPorts.length > 0 && (
        <Button variant="ghost" icon={Plug} onClick={() => claimPort(session)}>
          localhost:{session.localPorts.join(', ')}
        </Button>
      )}
      <Popover.Root>
        <Popover.Trigger asChild>
          <Button variant="ghost" aria-label={`Sandbox: ${STATE_LABELS[session.state]}`}>
            <StateMark state={session.state} />
            {STATE_LABELS[session.state]}
            {session.pinned && <Pin aria-hidden />}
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
        <SessionMenuItems session={session} />
      </Menu>
    </header>
  );
}
