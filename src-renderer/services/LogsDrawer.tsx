import './services.css';
import { useQuery } from '@tanstack/react-query';
import { Copy, ListFilter, MessageSquarePlus, Play, RotateCw, Square, X } from 'lucide-react';
import { Tabs } from 'radix-ui';
import { useEffect, useRef, useState } from 'react';
import { type Session, trpc } from '../api/client.ts';
import { problemOf } from '../api/problem.ts';
import { useRemembered } from '../api/remembered.ts';
import { useCommands } from '../commands/registry.ts';
import { addToDraft } from '../draft/draft.ts';
import { Button, IconButton } from '../ui/Button.tsx';
import { Input } from '../ui/form.tsx';
import { count } from '../ui/format.ts';
import { ProblemNotice } from '../ui/states.tsx';
import { copyText } from '../ui/toasts.tsx';
import { logsTabKey, restartService, type Service, stopService, useLogsOpen } from './actions.ts';
import { useFeed } from './feed.ts';
import { LogList } from './LogList.tsx';
import { plainText } from './severity.ts';

/** No source has this name. */
const FULL = '*';
const LABELS = new Map([
  [FULL, 'Full logs'],
  ['setup', 'Setup'],
  ['browser', 'Browser'],
]);
/** What a reference in the chat holds. */
const MAX_SELECTION_CHARS = 20_000;

const stateName = ({ state }: Service) =>
  state.kind === 'exited'
    ? `Exit code ${state.code}`
    : { running: 'Running', stopping: 'Stopping…', stopped: 'Stopped' }[state.kind];

const dotOf = ({ state }: Service) => (state.kind === 'exited' && state.code !== 0 ? 'crashed' : state.kind);

function ServiceControls({ session: { id, state }, service }: { session: Session; service: Service }) {
  const { name } = service;
  const disabled = (state !== 'ready' && state !== 'paused') || service.state.kind === 'stopping';
  const running = service.state.kind === 'running' || service.state.kind === 'stopping';
  return (
    <>
      <span className={dotOf(service) === 'crashed' ? 'badge danger' : 'badge'}>{stateName(service)}</span>
      <IconButton
        small
        icon={running ? RotateCw : Play}
        label={`${running ? 'Restart' : 'Start'} ${name}`}
        disabled={disabled}
        onClick={() => restartService(id, name)}
      />
      <IconButton
        small
        icon={Square}
        label={`Stop ${name}`}
        disabled={disabled || !running}
        onClick={() => stopService(id, name)}
      />
      <span className="logs-rule" />
    </>
  );
}

interface DrawerProps {
  session: Session;
  services: Service[];
  active: boolean;
  /** The chat must come into view. */
  onLeave(): void;
}

export function LogsDrawer({ session, services, active, onLeave }: DrawerProps) {
  const { id } = session;
  const [, setOpen] = useLogsOpen();
  const { data: logged = [] } = useQuery(trpc.services.sources.queryOptions({ id }));
  const named = [...services.map(({ name }) => name), ...logged].filter((each) => !LABELS.has(each));
  const sources = ['setup', ...new Set(named), 'browser'];
  const [wanted, setTab] = useRemembered(logsTabKey(id), FULL);
  const tab = sources.includes(wanted) ? wanted : FULL;
  const [filter, setFilter] = useState<string | null>(null);
  const [attempt, setAttempt] = useState(0);
  const feed = useFeed(id, tab === FULL ? undefined : tab, filter ?? '', active, attempt);
  const serviceOf = (source: string) => services.find(({ name }) => name === source);
  const service = serviceOf(tab);

  const body = useRef<HTMLDivElement>(null);
  const [selected, setSelected] = useState('');
  useEffect(() => {
    const look = () => {
      const selection = getSelection();
      setSelected(selection && body.current?.contains(selection.anchorNode) ? selection.toString() : '');
    };
    document.addEventListener('selectionchange', look);
    return () => document.removeEventListener('selectionchange', look);
  }, []);

  const toggleFilter = () => setFilter(filter === null ? '' : null);
  const copy = () =>
    copyText(
      feed.shown.map(({ source, text }) => (tab === FULL ? `${source} | ` : '') + plainText(text)).join('\n'),
    );
  const addToChat = () => {
    const from = tab === FULL ? 'the logs' : `the ${tab} log`;
    addToDraft(id, { kind: 'output', from, text: selected.slice(-MAX_SELECTION_CHARS) });
    getSelection()?.removeAllRanges();
    onLeave();
  };
  const group = 'Preview';
  useCommands([
    {
      id: 'logs.filter',
      title: 'Toggle log filter',
      group,
      icon: ListFilter,
      disabled: !active,
      run: toggleFilter,
    },
    { id: 'logs.copy', title: 'Copy logs', group, icon: Copy, disabled: !active, run: copy },
  ]);
  const busy = feed.loading || feed.filtering;

  return (
    <Tabs.Root asChild value={tab} onValueChange={setTab}>
      <section className="pane logs" aria-label="Logs">
        <div className="toolbar">
          <Tabs.List className="tabs grow" aria-label="Logs">
            {[FULL, ...sources].map((source) => {
              const its = serviceOf(source);
              return (
                <Tabs.Trigger key={source} className="tab" value={source} title={its && stateName(its)}>
                  {its && <i className="service-dot" data-state={dotOf(its)} />}
                  {LABELS.get(source) ?? source}
                </Tabs.Trigger>
              );
            })}
          </Tabs.List>
          <div className="row logs-actions">
            {service && <ServiceControls session={session} service={service} />}
            <IconButton
              small
              icon={ListFilter}
              label="Toggle log filter"
              aria-pressed={filter !== null}
              onClick={toggleFilter}
            />
            <IconButton
              small
              icon={Copy}
              label="Copy logs"
              disabled={busy || feed.shown.length === 0}
              onClick={copy}
            />
            <IconButton small icon={X} label="Hide logs" keys="Ctrl+`" onClick={() => setOpen(false)} />
          </div>
        </div>
        {filter !== null && (
          <div className="toolbar logs-filter">
            <ListFilter aria-hidden />
            <Input
              autoFocus
              aria-label="Filter logs"
              placeholder="Show only lines that contain…"
              value={filter}
              onChange={setFilter}
              onKeyDown={(event) => {
                if (event.key !== 'Escape') return;
                event.preventDefault();
                setFilter(null);
              }}
            />
            <output className="muted" aria-busy={busy}>
              {filter && `${feed.shown.length.toLocaleString('en')} of `}
              {count(feed.total, 'line')}
            </output>
          </div>
        )}
        {feed.error !== undefined && (
          <ProblemNotice
            flush
            problem={problemOf(feed.error)}
            actions={
              <Button small onClick={() => setAttempt(attempt + 1)}>
                Try again
              </Button>
            }
          />
        )}
        <Tabs.Content ref={body} className="pane" value={tab} tabIndex={-1}>
          <LogList
            key={`${tab} ${filter ?? ''}`}
            feed={feed}
            sources={tab === FULL ? sources.filter((each) => logged.includes(each)) : undefined}
          />
          {feed.shown.length === 0 && !busy && (
            <p className="logs-none muted">
              {feed.total > 0
                ? 'No line matches.'
                : tab === 'browser'
                  ? "The page's console, errors and failed requests appear here."
                  : 'Nothing has been logged yet.'}
            </p>
          )}
          {selected.trim() && (
            // A press on it must not clear the selection.
            <Button
              small
              variant="primary"
              className="log-add"
              icon={MessageSquarePlus}
              onMouseDown={(event) => event.preventDefault()}
              onClick={addToChat}
            >
              Add to chat
            </Button>
          )}
        </Tabs.Content>
      </section>
    </Tabs.Root>
  );
}
