import { AppWindow, Files, type LucideIcon } from 'lucide-react';
import { Tabs } from 'radix-ui';
import { type ComponentType, lazy, useRef } from 'react';
import type { Session } from '../api/client.ts';
import { useCommands } from '../commands/registry.ts';
import { PreviewTab } from '../preview/PreviewTab.tsx';
import { Boundary } from '../ui/Boundary.tsx';
import { showTab, type TabName, useTab } from './navigation.ts';

export interface TabProps {
  session: Session;
  /** A tab stays mounted while another is shown. */
  active: boolean;
}

interface Tab {
  name: TabName;
  label: string;
  icon: LucideIcon;
  Content: ComponentType<TabProps>;
}

const TABS: Tab[] = [
  { name: 'preview', label: 'Preview', icon: AppWindow, Content: PreviewTab },
  { name: 'files', label: 'Files', icon: Files, Content: lazy(() => import('../files/FilesTab.tsx')) },
];

export function WorkTabs({ session }: { session: Session }) {
  const current = useTab(session.id);
  const visited = useRef(new Set<TabName>()).current.add(current);
  useCommands(
    TABS.map(({ name, label, icon }, index) => ({
      id: `tab.${name}`,
      title: `Show ${label}`,
      group: 'View',
      icon,
      keys: `Mod+Alt+${index + 1}`,
      inTerminal: true,
      run: () => showTab(session.id, name),
    })),
  );
  return (
    <Tabs.Root
      className="pane"
      value={current}
      onValueChange={(name) => showTab(session.id, name as TabName)}
    >
      <Tabs.List className="toolbar tabs" aria-label="Views">
        {TABS.map(({ name, label, icon: Icon }) => (
          <Tabs.Trigger key={name} className="tab" value={name}>
            <Icon aria-hidden />
            {label}
          </Tabs.Trigger>
        ))}
      </Tabs.List>
      {TABS.map(({ name, Content }) => (
        <Tabs.Content
          key={name}
          className="pane"
          value={name}
          forceMount
          hidden={name !== current}
          tabIndex={-1}
        >
          <Boundary>{visited.has(name) && <Content session={session} active={name === current} />}</Boundary>
        </Tabs.Content>
      ))}
    </Tabs.Root>
  );
}
