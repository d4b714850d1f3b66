import { PanelLeftDashed } from 'lucide-react';
import { Group, Panel } from 'react-resizable-panels';
import { ChatPane } from '../agent/ChatPane.tsx';
import type { Session } from '../api/client.ts';
import { useWaking } from '../awake/useWaking.ts';
import { Viewer } from '../awake/Viewer.tsx';
import { useCommands } from '../commands/registry.ts';
import { useFileCommands } from '../explorer/commands.tsx';
import { Troubles } from '../sandbox/Troubles.tsx';
import { TaskPanel } from '../tasks/TaskPanel.tsx';
import { DOCK_BAR_PX, Dock } from '../terminal/Dock.tsx';
import { Boundary } from '../ui/Boundary.tsx';
import { Divider, SidePanel, usePanelOpen } from '../ui/SidePanel.tsx';
import { WaysButton } from '../ways/WaysButton.tsx';
import { Header } from './Header.tsx';
import { WorkTabs } from './WorkTabs.tsx';

export function SessionView({ session }: { session: Session }) {
  const [chat, setChat] = usePanelOpen('chat');
  const [dock] = usePanelOpen('dock', false);
  useFileCommands(session);
  useCommands([
    {
      id: 'chat.toggle',
      title: 'Toggle the chat',
      group: 'View',
      icon: PanelLeftDashed,
      keys: 'Mod+Alt+B',
      run: () => setChat(!chat),
    },
  ]);
  useWaking(session);

  return (
    <>
      <Header session={session} />
      <Troubles session={session} where={({ source }) => source !== 'terminal' || !dock} />
      <Group className="pane">
        <SidePanel name="chat" defaultSize={Math.min(440, Math.round(innerWidth * 0.28))} minSize={260}>
          <Boundary>
            <ChatPane session={session} BesideSend={WaysButton} />
          </Boundary>
        </SidePanel>
        <Divider label="Chat width" />
        <Panel minSize={Math.min(500, Math.round(innerWidth * 0.45))} style={{ overflow: 'hidden' }}>
          {session.status === 'backlog' || session.status === 'todo' ? (
            <TaskPanel session={session} />
          ) : (
            <Group className="pane" orientation="vertical">
              <Panel minSize={120} style={{ overflow: 'hidden' }}>
                <WorkTabs session={session} />
              </Panel>
              <Divider label="Terminal height" />
              <SidePanel
                name="dock"
                defaultSize={260}
                minSize={120}
                collapsedSize={DOCK_BAR_PX}
                openAtFirst={false}
              >
                <Dock session={session} />
              </SidePanel>
            </Group>
          )}
        </Panel>
      </Group>
      <Viewer session={session} />
    </>
  );
}
