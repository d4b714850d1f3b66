import { AppWindow, Files, GitCompareArrows, type LucideIcon, Shapes } from 'lucide-react';
import { Tabs } from 'radix-ui';
import { type ComponentType, lazy, useRef } from 'react';
import type { Session } from '../api/client.ts';
import { useHasArtifacts } from '../artifacts/hasArtifacts.ts';
import { useCommands } from '../commands/registry.ts';
import type { TabProps } from '../navigation/navigation.ts';
import { showTab, type TabName, useTab } from '../navigation/navigation.ts';
import { PreviewTab } from '../preview/PreviewTab.tsx';
import { Boundary } from '../ui/Boundary.tsx';
import { CompareMenu } from '../ways/CompareMenu.tsx';

interface Tab {
  name: TabName;
  label: string;
  icon: LucideIcon;
  Content: ComponentType<TabProps>;
}

const TABS: Tab[] = [
  { name: 'preview', label: 'Preview', icon: AppWindow, Content: PreviewTab },
  {
    name: 'changes',
    label: 'Changes',
    icon: GitCompareArrows,
    Content: lazy(() => import('../changes/ChangesTab.tsx')),
  },
  { name: 'files', label: 'Files', icon: Files, Content: lazy(() => import('../explorer/FilesTab.tsx')) },
  {
    name: 'artifacts',
    label: 'Artifacts',
    icon: Shapes,
    Content: lazy(() => import('../artifacts/ArtifactsTab.tsx')),
  },
];

export function WorkTabs({ session }: { session: Session }) {
  const hasArtifacts = useHasArtifacts(session.id);
  const tabs = TABS.filter(({ name }) => name !== 'artifacts' || hasArtifacts);
  const wanted = useTab(session.id);
  const current = tabs.some(({ name }) => name === wanted) ? wanted : 'preview';
  const visited = useRef(new Set<TabName>()).current.add(current);
  useCommands(
    tabs.map(({ name, label, icon }, index) => ({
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
      <div className="toolbar">
        <Tabs.List className="tabs grow" aria-label="Views">
          {tabs.map(({ name, label, icon: Icon }) => (
            <Tabs.Trigger key={name} className="tab" value={name}>
              <Icon aria-hidden />
              {label}
            </Tabs.Trigger>
          ))}
        </Tabs.List>
        {!session.helperOf && <CompareMenu session={session} />}
      </div>
      {tabs.map(({ name, Content }) => (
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
