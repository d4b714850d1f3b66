import './terminal.css';
import { useQuery } from '@tanstack/react-query';
import { ChevronDown, ChevronUp, Plus, SquareTerminal, X } from 'lucide-react';
import { lazy, useState } from 'react';
import { api, type Session, trpc } from '../api/client.ts';
import { useRemembered } from '../api/remembered.ts';
import { useCommands } from '../commands/registry.ts';
import { startSandbox } from '../sandbox/actions.ts';
import { Troubles } from '../sandbox/Troubles.tsx';
import { Boundary } from '../ui/Boundary.tsx';
import { Button, IconButton } from '../ui/Button.tsx';
import { usePanelOpen } from '../ui/SidePanel.tsx';
import { Empty, Notice } from '../ui/states.tsx';
import { attempt } from '../ui/toasts.tsx';

const Screen = lazy(() => import('./Screen.tsx'));

export const DOCK_BAR_PX = 36;

export function Dock({ session }: { session: Session }) {
  const { id, state, status } = session;
  const [open, setOpen] = usePanelOpen('dock', false);
  const [chosen, choose] = useRemembered<string | null>(`${id}/terminal`, null);
  // Goes up whenever the user asks for a terminal, which then takes the focus.
  const [summons, setSummons] = useState(0);
  const { data: terminals = [], refetch } = useQuery(trpc.terminal.list.queryOptions({ id }));
  const current = terminals.find((each) => each.id === chosen) ?? terminals.at(-1);
  const canOpen = status === 'active' && (state === 'ready' || state === 'paused' || state === 'stopped');

  function show(terminal: string) {
    choose(terminal);
    setOpen(true);
    setSummons((before) => before + 1);
  }

  async function add() {
    if (state !== 'ready') await api.sandbox.start.mutate({ id });
    const terminal = await api.terminal.open.mutate({ id });
    await refetch();
    show(terminal);
  }

  function toggle() {
    if (open) return setOpen(false);
    if (current) return show(current.id);
    return canOpen ? add() : setOpen(true);
  }

  const close = (terminal: string) => attempt(() => api.terminal.close.mutate({ terminal }));
  const group = 'Terminal';
  useCommands([
    {
      id: 'terminal.toggle',
      title: 'Toggle the terminal',
      group,
      icon: SquareTerminal,
      keys: 'Mod+J',
      inTerminal: true,
      run: toggle,
    },
    { id: 'terminal.new', title: 'New terminal', group, icon: Plus, disabled: !canOpen, run: add },
    {
      id: 'terminal.close',
      title: 'Close the terminal',
      group,
      icon: X,
      disabled: !current,
      run: () => current && close(current.id),
    },
  ]);

  return (
    <section className="pane" aria-label="Terminals">
      <div className="dock-bar toolbar" style={{ height: DOCK_BAR_PX }}>
        <div className="tabs">
          {terminals.length === 0 && (
            <Button variant="ghost" icon={SquareTerminal} onClick={() => attempt(toggle)}>
              Terminal
            </Button>
          )}
          {terminals.map((terminal) => {
            const name = `Terminal ${terminal.number}`;
            const active = open && terminal === current;
            return (
              <div key={terminal.id} className="tab closable" data-state={active ? 'active' : 'inactive'}>
                <button
                  type="button"
                  aria-current={active}
                  title={terminal.title}
                  onClick={() => show(terminal.id)}
                >
                  <SquareTerminal aria-hidden />
                  {name}
                  {terminal.exitCode !== null && (
                    <span className={terminal.exitCode ? 'badge danger' : 'badge'}>
                      exit {terminal.exitCode}
                    </span>
                  )}
                </button>
                <IconButton small icon={X} label={`Close ${name}`} onClick={() => close(terminal.id)} />
              </div>
            );
          })}
        </div>
        <IconButton icon={Plus} label="New terminal" disabled={!canOpen} onClick={() => attempt(add)} />
        <span className="grow" />
        <IconButton
          icon={open ? ChevronDown : ChevronUp}
          label={open ? 'Collapse the terminal' : 'Expand the terminal'}
          keys="Mod+J"
          onClick={() => attempt(toggle)}
        />
      </div>
      {open && <Troubles session={session} where={({ source }) => source === 'terminal'} />}
      {open && !current && <Empty icon={SquareTerminal} title="No terminal is open" />}
      {open && current && (
        <>
          {current.exitCode !== null && (
            <Notice
              flush
              actions={
                <Button small disabled={!canOpen} onClick={() => close(current.id).then(() => attempt(add))}>
                  Start a new one
                </Button>
              }
            >
              This terminal ended with exit status {current.exitCode}.
            </Notice>
          )}
          {state === 'paused' && current.exitCode === null && (
            <Notice
              flush
              actions={
                <Button small onClick={() => startSandbox(id)}>
                  Start sandbox
                </Button>
              }
            >
              The sandbox is paused. This terminal goes on where it was.
            </Notice>
          )}
          <Boundary>
            <Screen key={current.id} sessionId={id} terminal={current.id} summons={summons} />
          </Boundary>
        </>
      )}
    </section>
  );
}
