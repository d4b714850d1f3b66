import { FolderOpen, Plus, Search, Settings, SquareKanban } from 'lucide-react';
import logo from '../../resources/icons/icon.svg';
import { AgentMark } from '../agent/AgentMark.tsx';
import type { Session } from '../api/client.ts';
import { wakeOnSelect } from '../awake/useWaking.ts';
import { runCommand } from '../commands/registry.ts';
import { selectSession, showPage, usePage } from '../navigation/navigation.ts';
import { SandboxMark } from '../sandbox/SandboxMark.tsx';
import { newSession } from '../sessions/open.tsx';
import { IconButton } from '../ui/Button.tsx';
import { describeKeys } from '../ui/keys.ts';

export function Sidebar({ sessions, selected }: { sessions: Session[]; selected: string | undefined }) {
  const page = usePage();
  // The rest are on the Tasks page.
  const listed = sessions.filter(({ id, status }) => status === 'active' || id === selected);
  const projects = new Map(listed.map((session) => [session.project, session.projectName]));
  return (
    <nav className="sidebar pane" aria-label="Sessions">
      <div className="sidebar-head row">
        <button type="button" className="sidebar-brand row" onClick={() => selectSession(null)}>
          <img src={logo} alt="" width={22} height={22} />
          Berth
        </button>
        <span className="grow" />
        <IconButton
          icon={Plus}
          label="New session"
          keys="Mod+Alt+N"
          onClick={() => runCommand('session.new')}
        />
      </div>
      <div className="sidebar-links">
        <button
          type="button"
          className="sidebar-item"
          aria-current={page !== null}
          onClick={() => showPage('tasks')}
        >
          <SquareKanban aria-hidden />
          Tasks
        </button>
        <button type="button" className="sidebar-item" onClick={() => runCommand('palette.open')}>
          <Search aria-hidden />
          <span className="grow">Commands</span>
          <kbd>{describeKeys('Mod+K')}</kbd>
        </button>
        <button type="button" className="sidebar-item" onClick={() => runCommand('project.open')}>
          <FolderOpen aria-hidden />
          <span className="grow">Open…</span>
          <kbd>{describeKeys('Mod+O')}</kbd>
        </button>
      </div>
      <div className="sidebar-list">
        {projects.size === 0 && <p className="sidebar-none">Active sessions show here.</p>}
        {[...projects].map(([project, name]) => (
          <section key={project}>
            <div className="sidebar-project row">
              <h2 className="grow truncate" title={project}>
                {name}
              </h2>
              <IconButton
                small
                icon={Plus}
                label={`New session in ${name}`}
                onClick={() => newSession(project)}
              />
            </div>
            <ul>
              {listed
                .filter((session) => session.project === project)
                .reverse()
                .map((session) => (
                  <li key={session.id} className="sidebar-session">
                    <button
                      type="button"
                      className="sidebar-item"
                      aria-current={session.id === selected}
                      onClick={() =>
                        session.id === selected ? wakeOnSelect(session) : selectSession(session.id)
                      }
                    >
                      <span className="grow truncate">{session.name}</span>
                      <AgentMark sessionId={session.id} />
                    </button>
                    <SandboxMark session={session} />
                  </li>
                ))}
            </ul>
          </section>
        ))}
      </div>
      <div className="sidebar-links sidebar-foot">
        <button type="button" className="sidebar-item" onClick={() => runCommand('app.settings')}>
          <Settings aria-hidden />
          Settings
        </button>
      </div>
    </nav>
  );
}
