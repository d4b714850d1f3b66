import { useQuery } from '@tanstack/react-query';
import { Ellipsis, GitBranch, Info, Pin } from 'lucide-react';
import { AgentMark } from '../agent/AgentMark.tsx';
import { type Session, trpc } from '../api/client.ts';
import { selectSession } from '../navigation/navigation.ts';
import { isUp, SandboxMark } from '../sandbox/SandboxMark.tsx';
import { SessionMenuItems } from '../sessionMenu/commands.tsx';
import { Details } from '../sessionMenu/Details.tsx';
import { IconButton } from '../ui/Button.tsx';
import { Dialog, openDialog } from '../ui/Dialog.tsx';
import { Menu, MenuItem } from '../ui/Menu.tsx';
import { Description } from './TaskPanel.tsx';

export const DRAGGED_TASK = 'application/x-berth-task';

function TaskDetails({ id }: { id: string }) {
  const session = useQuery(trpc.sessions.list.queryOptions()).data?.find((each) => each.id === id);
  return (
    <Dialog title={session?.name ?? 'This task was deleted'}>
      {session && <Description session={session} />}
      {session && <Details session={session} />}
    </Dialog>
  );
}

export function TaskCard({ session }: { session: Session }) {
  const { id, name, description, projectName, branch, pinned, state } = session;
  return (
    <li className="task-card" draggable onDragStart={(event) => event.dataTransfer.setData(DRAGGED_TASK, id)}>
      <div className="row">
        <button type="button" className="task-name grow" onClick={() => selectSession(id)}>
          {name}
        </button>
        <Menu trigger={<IconButton small icon={Ellipsis} label={`Actions for ${name}`} />}>
          <MenuItem icon={Info} onSelect={() => openDialog(<TaskDetails id={id} />)}>
            Details
          </MenuItem>
          <SessionMenuItems session={session} />
        </Menu>
      </div>
      {description && <p className="task-summary muted">{description}</p>}
      <div className="row task-foot muted small">
        <span className="truncate">{projectName}</span>
        {branch && (
          <span className="badge">
            <GitBranch aria-hidden />
            <span className="truncate">{branch.replace(/^berth\//, '')}</span>
          </span>
        )}
        <span className="grow" />
        {pinned && <Pin aria-label="Kept awake" />}
        <AgentMark sessionId={id} />
        {(isUp(session) || state === 'failed' || state === 'awaiting-approval') && (
          <SandboxMark session={session} />
        )}
      </div>
    </li>
  );
}
