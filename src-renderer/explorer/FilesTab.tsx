import { FileText, FolderTree, GitBranch, PanelLeft, SaveAll, Search, X } from 'lucide-react';
import { useEffect, useRef } from 'react';
import { Group, Panel } from 'react-resizable-panels';
import { runCommand, useCommands } from '../commands/registry.ts';
import { closeTab, saveAll } from '../files/actions.tsx';
import { bufferKey, isDirty } from '../files/buffers.ts';
import { addTabs, type EditorTab, openTab, tabKey, useEditors } from '../files/open.ts';
import { folderOf, nameOf, readable } from '../files/paths.ts';
import { SearchPanel } from '../files/SearchPanel.tsx';
import { showSide, useSideFocus, useSideView } from '../files/side.ts';
import { useWatch } from '../files/useWatch.ts';
import { buffers, unsavedTexts, useBuffers } from '../files/windowBuffers.ts';
import { DiffEditorTab } from '../git/DiffEditorTab.tsx';
import { SourceControl } from '../git/SourceControl.tsx';
import { useStatus } from '../git/status.tsx';
import type { TabProps } from '../navigation/navigation.ts';
import { NotReady } from '../sandbox/NotReady.tsx';
import { Button, IconButton } from '../ui/Button.tsx';
import { Divider, SidePanel, usePanelOpen } from '../ui/SidePanel.tsx';
import { Empty } from '../ui/states.tsx';
import { attempt } from '../ui/toasts.tsx';
import { FileView } from './FileView.tsx';
import { Tree } from './Tree.tsx';
import '../files/files.css';

export default function FilesTab({ session, active }: TabProps) {
  return session.state === 'ready' ? (
    <Workbench key={session.id} session={session} active={active} />
  ) : (
    <NotReady session={session} />
  );
}

function Workbench({ session, active }: TabProps) {
  const { id } = session;
  const { tabs, current } = useEditors(id);
  const tab = tabs.find((each) => tabKey(each) === current);
  const [sideOpen, setSideOpen] = usePanelOpen('explorer');
  const revision = useWatch(id, active);

  useEffect(() => {
    void attempt(async () => {
      const paths = await unsavedTexts.paths(id);
      addTabs(id, paths);
      await Promise.all(paths.map((path) => buffers.sync(id, path)));
    });
  }, [id]);

  const step = (by: number) => () =>
    tab && openTab(id, tabs.at((tabs.indexOf(tab) + by) % tabs.length) ?? tab);
  const commands = [
    { id: 'file.saveAll', title: 'Save all', icon: SaveAll, keys: 'Mod+Alt+S', run: () => saveAll(id) },
    {
      id: 'file.close',
      title: 'Close the editor tab',
      icon: X,
      keys: 'Mod+Alt+W',
      disabled: !tab,
      run: () => tab && closeTab(id, tab),
    },
    {
      id: 'file.next',
      title: 'Next editor tab',
      keys: 'Mod+Alt+PageDown',
      disabled: tabs.length < 2,
      run: step(1),
    },
    {
      id: 'file.previous',
      title: 'Previous editor tab',
      keys: 'Mod+Alt+PageUp',
      disabled: tabs.length < 2,
      run: step(-1),
    },
    { id: 'file.side', title: 'Toggle the file panel', icon: PanelLeft, run: () => setSideOpen(!sideOpen) },
  ];
  useCommands(active ? commands.map((command) => ({ ...command, group: 'Files' })) : []);

  return (
    <Group className="pane">
      <SidePanel name="explorer" defaultSize={innerWidth < 1200 ? 190 : 240} minSize={170}>
        <Side session={session} active={active} current={tab?.diff ? undefined : tab?.path} />
      </SidePanel>
      <Divider label="File panel width" />
      <Panel minSize={120} style={{ overflow: 'hidden' }}>
        <div className="pane editor-area">
          <div className="toolbar">
            <IconButton
              icon={PanelLeft}
              label={sideOpen ? 'Hide the file panel' : 'Show the file panel'}
              onClick={() => setSideOpen(!sideOpen)}
            />
            <nav className="tabs grow" aria-label="Open files">
              {tabs.map((each) => (
                <Tab
                  key={tabKey(each)}
                  id={id}
                  tab={each}
                  shown={each === tab}
                  twin={tabs.some(({ path }) => path !== each.path && nameOf(path) === nameOf(each.path))}
                />
              ))}
            </nav>
          </div>
          {!tab ? (
            <Empty
              icon={FileText}
              title="No file is open"
              text="Choose one in the tree, or find it by name."
              actions={<Button onClick={() => runCommand('file.open')}>Go to file</Button>}
            />
          ) : tab.diff ? (
            <DiffEditorTab key={current} session={session} path={tab.path} area={tab.diff} active={active} />
          ) : (
            <FileView id={id} path={tab.path} active={active} revision={revision} />
          )}
        </div>
      </Panel>
    </Group>
  );
}

/** `twin`: another tab has the same name, so this one shows its folder too. */
function Tab({ id, tab, shown, twin }: { id: string; tab: EditorTab; shown: boolean; twin: boolean }) {
  const dirty = useBuffers((buffers) => !tab.diff && isDirty(buffers[bufferKey(id, tab.path)]));
  const element = useRef<HTMLDivElement>(null);
  useEffect(
    () => void (shown && element.current?.scrollIntoView({ inline: 'nearest', block: 'nearest' })),
    [shown],
  );
  const name = readable(nameOf(tab.path));
  const aside = tab.diff ?? (twin && readable(nameOf(folderOf(tab.path))));
  return (
    <div ref={element} className="tab closable" data-state={shown ? 'active' : 'inactive'}>
      <button
        type="button"
        aria-current={shown}
        title={readable(tab.path)}
        onClick={() => openTab(id, tab)}
        onAuxClick={({ button }) => button === 1 && closeTab(id, tab)}
      >
        <span className="truncate">{name}</span>
        {aside && <span className="muted small">{aside}</span>}
        {dirty && <span className="unsaved-dot" role="img" aria-label="unsaved" />}
      </button>
      <IconButton small icon={X} label={`Close ${name}`} onClick={() => closeTab(id, tab)} />
    </div>
  );
}

const VIEWS = [
  { view: 'tree', label: 'File tree', icon: FolderTree, keys: 'Mod+Shift+E' },
  { view: 'search', label: 'Search in files', icon: Search, keys: 'Mod+Shift+F' },
  { view: 'git', label: 'Source Control', icon: GitBranch, keys: 'Mod+Shift+G' },
] as const;

function Side({ session, active, current }: TabProps & { current?: string }) {
  const { id } = session;
  const shown = useSideView(id);
  const { data: status } = useStatus(id, active);
  const changes =
    status?.kind === 'repository' ? status.staged.length + status.unstaged.length + status.unlisted : 0;

  const element = useRef<HTMLDivElement>(null);
  const wanted = useSideFocus(({ view }) => view);
  useEffect(() => {
    if (!active || wanted !== shown) return;
    // After a frame, when a palette that asked for this has given the focus back.
    const frame = requestAnimationFrame(() => {
      element.current?.querySelector<HTMLElement>(':scope > :not([hidden]) :is(input, textarea)')?.focus();
      useSideFocus.setState({ view: null });
    });
    return () => cancelAnimationFrame(frame);
  }, [active, wanted, shown]);

  return (
    <div ref={element} className="pane">
      <div className="toolbar">
        {VIEWS.map(({ view, label, ...rest }) => (
          <IconButton
            key={view}
            label={label}
            aria-pressed={view === shown}
            onClick={() => showSide(id, view)}
            {...rest}
          />
        ))}
        {changes > 0 && (
          <span className="badge" title="Uncommitted changes">
            {changes.toLocaleString('en')}
          </span>
        )}
      </div>
      <div className="pane" hidden={shown !== 'tree'}>
        <Tree id={id} active={active && shown === 'tree'} current={current} />
      </div>
      <div className="pane" hidden={shown !== 'search'}>
        <SearchPanel id={id} active={active && shown === 'search'} />
      </div>
      {shown === 'git' && <SourceControl session={session} active={active} />}
    </div>
  );
}
