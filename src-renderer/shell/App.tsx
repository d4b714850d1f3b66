import { loadRemembered } from '../api/remembered.ts';
import './shell.css';
import { useQuery } from '@tanstack/react-query';
import { Unplug } from 'lucide-react';
import { lazy, Suspense, use, useEffect } from 'react';
import { Group, Panel } from 'react-resizable-panels';
import { useAgentNotifications } from '../agent/notifications.ts';
import { trpc } from '../api/client.ts';
import { useConnection } from '../api/connection.ts';
import { desktop, launchFolder } from '../api/launch.ts';
import { onLimit } from '../api/limitLink.ts';
import { EngineScreen } from '../engine/EngineScreen.tsx';
import { usePage, useSelectedSession } from '../navigation/navigation.ts';
import { askToMakeRoom } from '../sandbox/LimitDialog.tsx';
import { newSession } from '../sessions/open.tsx';
import { StoragePage } from '../storage/StoragePage.tsx';
import { TasksPage } from '../tasks/TasksPage.tsx';
import { Boundary } from '../ui/Boundary.tsx';
import { Button } from '../ui/Button.tsx';
import { DialogHost } from '../ui/Dialog.tsx';
import { Divider, SidePanel } from '../ui/SidePanel.tsx';
import { Empty } from '../ui/states.tsx';
import { Toasts } from '../ui/toasts.tsx';
import { useCompareMode } from '../ways/mode.ts';
import { WayBanner } from '../ways/WayBanner.tsx';
import { useAppCommands } from './commands.tsx';
import { SessionView } from './SessionView.tsx';
import { Sidebar } from './Sidebar.tsx';
import { Welcome } from './Welcome.tsx';

const Compare = lazy(() => import('../ways/Compare.tsx'));

onLimit(askToMakeRoom);

export function App() {
  const lost = useConnection() === 'lost';
  return (
    <>
      {/* It stays mounted, so that nothing typed is lost if the connection comes back. */}
      <div className="pane" hidden={lost}>
        <Suspense>
          <Workbench />
        </Suspense>
      </div>
      {lost && (
        <main className="pane">
          <Empty
            icon={Unplug}
            title="Not connected to Berth"
            text="Berth has quit, or this link is from an earlier run. Run `berth serve` and open the address that it prints."
            actions={<Button onClick={() => location.reload()}>Try again</Button>}
          />
        </main>
      )}
      <Toasts />
    </>
  );
}

function Workbench() {
  use(loadRemembered());
  const { data: all } = useQuery(trpc.sessions.list.queryOptions());
  // Ways show in Compare, and in no list.
  const sessions = all?.filter(({ helperOf }) => !helperOf);
  const engine = useQuery(trpc.app.engine.queryOptions());
  const selected = useSelectedSession();
  const page = usePage();
  const session = page ? undefined : all?.find(({ id }) => id === selected);
  const comparing = useCompareMode(session?.id);
  useAppCommands(sessions ?? [], session);
  useAgentNotifications();
  useEffect(() => {
    if (launchFolder) newSession(launchFolder);
    desktop?.onOpenFolder(newSession);
  }, []);
  if (!sessions) return null;

  // While it is tried again the query has no error, but the screen should stay.
  const engineFailed = !engine.isSuccess && engine.errorUpdateCount > 0;
  return (
    <>
      <Group className="pane">
        <SidePanel name="sidebar" defaultSize={232} minSize={180}>
          <Sidebar sessions={sessions} selected={session?.helperOf ?? session?.id} />
        </SidePanel>
        <Divider label="Sidebar width" />
        <Panel minSize={560} style={{ overflow: 'hidden' }}>
          <main className="pane">
            <Boundary key={page ?? session?.id}>
              {engineFailed ? (
                <EngineScreen />
              ) : page === 'tasks' ? (
                <TasksPage sessions={sessions} />
              ) : page === 'storage' ? (
                <StoragePage sessions={all ?? []} />
              ) : session && comparing ? (
                <Compare session={session} mode={comparing} />
              ) : session ? (
                <>
                  {session.helperOf && <WayBanner session={session} owner={session.helperOf} />}
                  <SessionView session={session} />
                </>
              ) : (
                <Welcome />
              )}
            </Boundary>
          </main>
        </Panel>
      </Group>
      <DialogHost />
    </>
  );
}
