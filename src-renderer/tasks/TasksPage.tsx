import './tasks.css';
import { HardDrive, PanelLeft, Plus } from 'lucide-react';
import { useState } from 'react';
import type { Session } from '../api/client.ts';
import { useRemembered } from '../api/remembered.ts';
import { runCommand } from '../commands/registry.ts';
import { showPage } from '../navigation/navigation.ts';
import { newSession, newTask, openFolder } from '../sessions/open.tsx';
import { moveTo, STATUSES } from '../sessions/statuses.ts';
import { Button, IconButton } from '../ui/Button.tsx';
import { Input, Select } from '../ui/form.tsx';
import { attempt } from '../ui/toasts.tsx';
import { DRAGGED_TASK, TaskCard } from './TaskCard.tsx';

const ALL = '*';

export function TasksPage({ sessions }: { sessions: Session[] }) {
  const [search, setSearch] = useState('');
  const [chosen, setProject] = useRemembered('tasks/project', ALL);
  const [over, setOver] = useState<Session['status']>();
  const projects = new Map(sessions.map(({ project, projectName }) => [project, projectName]));
  const project = projects.has(chosen) ? chosen : undefined;
  const words = search.toLowerCase().split(/\s+/);
  const shown = sessions.filter((session) => {
    const text = [session.name, session.description, session.branch, session.projectName]
      .join('\n')
      .toLowerCase();
    return (!project || session.project === project) && words.every((word) => text.includes(word));
  });

  const likely = project ?? sessions.at(-1)?.project;
  const add = (status: 'backlog' | 'todo' | 'active') =>
    attempt(() =>
      status !== 'active' ? newTask(status, likely) : likely ? newSession(likely) : openFolder(),
    );

  return (
    <>
      <header className="toolbar page-header">
        <IconButton
          icon={PanelLeft}
          label="Toggle the sidebar"
          keys="Mod+B"
          onClick={() => runCommand('sidebar.toggle')}
        />
        <h1>Tasks</h1>
        <div className="tasks-filter">
          <Input aria-label="Search tasks" placeholder="Search" value={search} onChange={setSearch} />
        </div>
        <div className="tasks-filter">
          <Select
            label="Project"
            value={project ?? ALL}
            choices={[
              { value: ALL, label: 'All projects' },
              ...[...projects].map(([value, label]) => ({ value, label })),
            ]}
            onChange={setProject}
          />
        </div>
        <span className="grow" />
        <Button variant="ghost" icon={HardDrive} onClick={() => showPage('storage')}>
          Storage
        </Button>
        <Button icon={Plus} onClick={() => add('todo')}>
          New task
        </Button>
      </header>
      <div className="board">
        {STATUSES.map(({ value, label, icon: Icon }) => {
          const cards = shown.filter(({ status }) => status === value).reverse();
          return (
            <section
              key={value}
              className="board-column"
              aria-label={label}
              data-over={over === value}
              onDragOver={(event) => {
                if (!event.dataTransfer.types.includes(DRAGGED_TASK)) return;
                event.preventDefault();
                setOver(value);
              }}
              onDragLeave={() => setOver(undefined)}
              onDrop={(event) => {
                const id = event.dataTransfer.getData(DRAGGED_TASK);
                setOver(undefined);
                if (!cards.some((card) => card.id === id)) void attempt(() => moveTo({ id }, value));
              }}
            >
              <div className="row board-title">
                <Icon aria-hidden />
                <h2>{label}</h2>
                <span className="grow muted">{cards.length}</span>
                {value !== 'completed' && value !== 'archived' && (
                  <IconButton small icon={Plus} label={`Add to ${label}`} onClick={() => add(value)} />
                )}
              </div>
              {cards.length === 0 && <p className="board-none">{search ? 'No match' : 'No tasks'}</p>}
              <ul>
                {cards.map((session) => (
                  <TaskCard key={session.id} session={session} />
                ))}
              </ul>
            </section>
          );
        })}
      </div>
    </>
  );
}
