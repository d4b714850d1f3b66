import './storage.css';
import { useQuery } from '@tanstack/react-query';
import { ArrowLeft, Plane, RefreshCw } from 'lucide-react';
import { api, type Outputs, type Session, trpc } from '../api/client.ts';
import { problemOf } from '../api/problem.ts';
import { Retention } from '../checkpoints/Retention.tsx';
import { showPage } from '../navigation/navigation.ts';
import { prepareOffline } from '../sessions/open.tsx';
import { Button, IconButton } from '../ui/Button.tsx';
import { Dialog, openDialog } from '../ui/Dialog.tsx';
import { formatBytes, formatMoment } from '../ui/format.ts';
import { Empty, ProblemState } from '../ui/states.tsx';
import { attempt } from '../ui/toasts.tsx';
import { RecentlyDeleted } from './RecentlyDeleted.tsx';

export function StoragePage({ sessions }: { sessions: Session[] }) {
  const { data, error, isFetching, refetch } = useQuery({
    ...trpc.storage.measure.queryOptions(),
    staleTime: 0,
    refetchOnWindowFocus: false,
  });
  return (
    <>
      <header className="toolbar page-header">
        <IconButton icon={ArrowLeft} label="Back to Tasks" onClick={() => showPage('tasks')} />
        <h1>Storage</h1>
        <span className="grow" />
        <Button variant="ghost" icon={Plane} onClick={() => attempt(() => prepareOffline())}>
          Prepare for offline…
        </Button>
        <IconButton icon={RefreshCw} label="Measure again" busy={isFetching} onClick={() => refetch()} />
      </header>
      {error ? (
        <ProblemState
          problem={problemOf(error)}
          actions={<Button onClick={() => refetch()}>Try again</Button>}
        />
      ) : data ? (
        <Report storage={data} sessions={sessions} />
      ) : (
        <Empty title="Measuring" />
      )}
    </>
  );
}

const forget = (folder: string, name: string) =>
  openDialog(
    <Dialog
      title={`Stop keeping ${name} for offline?`}
      description="Once its last session is deleted, a new one needs the network again."
      action={{ label: 'Forget', run: () => api.projects.forgetOffline.mutate({ folder }) }}
    />,
  );

function Report({ storage, sessions }: { storage: Outputs['storage']['measure']; sessions: Session[] }) {
  const rows = storage.sessions
    .map((row) => ({
      ...row,
      session: sessions.find(({ id }) => id === row.id),
      total: row.workspaceBytes + row.sandboxBytes + row.historyBytes,
    }))
    .sort((a, b) => b.total - a.total);
  const common: [string, number][] = [
    ['Setups that sessions share', storage.sharedBytes],
    ['Default image and helper', storage.baseBytes],
    ['Checkpoints', storage.checkpointBytes],
    ["Berth's own data", storage.otherBytes],
    ['Left over', storage.leftoverBytes],
  ];
  const total = [
    ...rows.map((row) => row.total),
    ...common.map(([, bytes]) => bytes),
    ...[...storage.kept, ...storage.deleted].map(({ bytes }) => bytes),
  ].reduce((sum, bytes) => sum + bytes);
  const free = () =>
    openDialog(
      <Dialog
        title={`Free ${formatBytes(storage.freeableBytes)}?`}
        description="This removes the containers, checkpoints and installed packages of completed and archived sessions, and anything left over. Their files and chats stay; reopening one takes a rebuild."
        action={{ label: 'Free', run: () => api.storage.free.mutate() }}
      />,
    );
  return (
    <div className="pane storage">
      <div className="row storage-total">
        <p className="grow">
          <strong>{formatBytes(total)}</strong> <span className="muted">in all</span>
        </p>
        <Button disabled={storage.freeableBytes === 0} onClick={free}>
          {storage.freeableBytes === 0 ? 'Nothing to free' : `Free ${formatBytes(storage.freeableBytes)}…`}
        </Button>
      </div>
      <table>
        <thead>
          <tr>
            {['Session', 'Private clone', 'Sandbox', 'History', 'Total'].map((name) => (
              <th key={name}>{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(({ id, session, workspaceBytes, sandboxBytes, historyBytes, total }) => (
            <tr key={id}>
              <td className="truncate">
                {session?.name}{' '}
                <span className="muted small">{`${session?.projectName} · ${session?.status}`}</span>
              </td>
              <td>{formatBytes(workspaceBytes)}</td>
              <td>{formatBytes(sandboxBytes)}</td>
              <td>{formatBytes(historyBytes)}</td>
              <td>{formatBytes(total)}</td>
            </tr>
          ))}
          {storage.kept.map(({ project, name, time, bytes }) => (
            <tr key={project}>
              <td colSpan={3} className="truncate" title={project}>
                {name} <span className="muted small">kept for offline · {formatMoment(time)}</span>
              </td>
              <td>
                <Button
                  small
                  variant="ghost"
                  aria-label={`Forget ${name}`}
                  onClick={() => forget(project, name)}
                >
                  Forget…
                </Button>
              </td>
              <td>{formatBytes(bytes)}</td>
            </tr>
          ))}
          {common.map(([name, bytes]) => (
            <tr key={name}>
              <td colSpan={4} className="muted">
                {name}
              </td>
              <td>{formatBytes(bytes)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      <RecentlyDeleted deleted={storage.deleted} />
      <Retention />
    </div>
  );
}
