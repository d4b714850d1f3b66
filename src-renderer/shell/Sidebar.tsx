import { FolderOpen, Plus, Search } from 'lucide-react';
import logo from '../../resources/icons/icon.svg';
import { AgentMark } from '../agent/AgentMark.tsx';
import type { Session } from '../api/client.ts';
import { describeKeys } from '../commands/keys.ts';
import { runCommand } from '../commands/registry.ts';
import { StateMark } from '../sandbox/StateMark.tsx';
import { newSession } from '../sessions/open.tsx';
import { IconButton } from '../ui/Button.tsx';
import { selectSession } from './navigation.ts';

export function Sidebar({ sessions, selected }: { sessions: Session[]; selected: string | undefined }) {
  const projects = new Map(sessions.map((session) => [session.project, session.projectName]));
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
        {projects.size === 0 && <p className="sidebar-none">Your sessions will show here.</p>}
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
              {sessions
                .filter((session) => session.project === project)
                .reverse()
                .map((session) => (
                  <li key={session.id} className="sidebar-session">
                    <button
                      type="button"
                      className="sidebar-item"
                      aria-current={session.id === selected}
                      onClick={() => selectSession(session.id)}
                    >
                      <StateMark state={session.state} />
                      <span className="grow truncate">{session.name}</span>
                      <AgentMark sessionId={session.id} />
                    </button>
                  </li>
                ))}
            </ul>
          </section>
        ))}
      </div>
    </nav>
  );
}
