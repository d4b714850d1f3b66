import {
  Hammer,
  Pause,
  Pencil,
  Pin,
  PinOff,
  Plane,
  Play,
  Plug,
  Settings2,
  Square,
  Trash2,
} from 'lucide-react';
import { Fragment } from 'react';
import { api, type Session } from '../api/client.ts';
import type { Command } from '../commands/registry.ts';
import { startSandbox } from '../sandbox/actions.ts';
import { useRestartAction } from '../sandbox/restart.tsx';
import { isUp } from '../sandbox/SandboxMark.tsx';
import { claimPort, deleteSession, editSettings, rebuild, renameSession } from '../sessions/actions.tsx';
import { prepareOffline } from '../sessions/open.tsx';
import { moveTo, STATUSES } from '../sessions/statuses.ts';
import { useShareAction } from '../share/action.tsx';
import { MenuItem, MenuSeparator } from '../ui/Menu.tsx';
import { attempt } from '../ui/toasts.tsx';

function useSections(session: Session): Omit<Command, 'group'>[][] {
  const { id, state, status, pinned } = session;
  const canRun = status === 'active' && state !== 'awaiting-approval';
  const restart = { ...useRestartAction(session), title: 'Restart sandbox…' };
  const share = { ...useShareAction(session), title: 'Share preview…' };
  const sandbox = [
    ...(state === 'ready' || state === 'preparing'
      ? [
          {
            id: 'sandbox.pause',
            title: 'Pause sandbox',
            icon: Pause,
            disabled: state !== 'ready',
            run: () => api.sandbox.pause.mutate({ id }),
          },
        ]
      : [{ id: 'sandbox.start', title: 'Start sandbox', icon: Play, run: () => startSandbox(id) }]),
    {
      id: 'sandbox.stop',
      title: 'Stop sandbox',
      icon: Square,
      disabled: !isUp(session),
      run: () => api.sandbox.stop.mutate({ id }),
    },
    {
      id: 'sandbox.pin',
      title: pinned ? 'Let it sleep' : 'Keep awake',
      icon: pinned ? PinOff : Pin,
      run: () =>
        api.awake.pin.mutate({ id, pinned: !pinned }).then(() => (pinned ? undefined : startSandbox(id))),
    },
    {
      id: 'sandbox.claim',
      title: 'Claim a localhost port…',
      icon: Plug,
      disabled: session.network === 'none',
      run: () => claimPort(session),
    },
    restart,
    { id: 'session.rebuild', title: 'Rebuild…', icon: Hammer, run: () => rebuild(session) },
  ];
  return [
    [
      { id: 'session.rename', title: 'Rename…', icon: Pencil, run: () => renameSession(session) },
      { id: 'session.settings', title: 'Edit settings…', icon: Settings2, run: () => editSettings(session) },
      {
        id: 'project.offline',
        title: 'Prepare for offline…',
        icon: Plane,
        run: () => prepareOffline(session.project),
      },
      share,
    ],
    ...(canRun ? [sandbox] : []),
    STATUSES.filter(({ value }) => value !== status).map(({ value, label, icon }) => ({
      id: `session.move.${value}`,
      title: `Move to ${label}`,
      icon,
      run: () => moveTo(session, value),
    })),
    [{ id: 'session.delete', title: 'Delete session…', icon: Trash2, run: () => deleteSession(session) }],
  ];
}

export const useSessionCommands = (session: Session): Command[] =>
  useSections(session).flatMap((section) => section.map((command) => ({ ...command, group: 'Session' })));

export function SessionMenuItems({ session }: { session: Session }) {
  return useSections(session).map((section, index) => (
    <Fragment key={section[0]?.id}>
      {index > 0 && <MenuSeparator />}
      {section.map(({ id, title, icon, disabled, run }) => (
        <MenuItem
          key={id}
          icon={icon}
          disabled={disabled}
          danger={id === 'session.delete'}
          onSelect={() => attempt(run)}
        >
          {title}
        </MenuItem>
      ))}
    </Fragment>
  ));
}
