import { useQuery } from '@tanstack/react-query';
import { Folder, FolderOpen, Sailboat } from 'lucide-react';
import { useTransition } from 'react';
import logo from '../../resources/icons/icon.svg';
import { trpc } from '../api/client.ts';
import { newSession, openFolder, trySample } from '../sessions/open.tsx';
import { Spinner } from '../ui/Button.tsx';
import { attempt } from '../ui/toasts.tsx';

export function Welcome() {
  const { data: recent = [] } = useQuery({ ...trpc.projects.recent.queryOptions(), staleTime: 0 });
  const [starting, start] = useTransition();
  return (
    <div className="welcome">
      <img src={logo} alt="" width={56} height={56} />
      <h1>Welcome to Berth</h1>
      <p className="muted">
        Each piece of work gets its own branch, sandbox and live preview, all on this computer.
      </p>
      <div className="welcome-choices">
        <button type="button" onClick={() => attempt(openFolder)}>
          <FolderOpen aria-hidden />
          <strong>Open a folder</strong>
          <span>Start a session in a private clone of your project.</span>
        </button>
        <button type="button" disabled={starting} onClick={() => start(() => attempt(trySample))}>
          {starting ? <Spinner /> : <Sailboat aria-hidden />}
          <strong>Try the sample</strong>
          <span>A small app with an API. It needs no network.</span>
        </button>
      </div>
      {recent.length > 0 && (
        <section className="welcome-recent">
          <h2 className="menu-label">Recent projects</h2>
          {recent.map((project) => (
            <button key={project} type="button" className="sidebar-item" onClick={() => newSession(project)}>
              <Folder aria-hidden />
              {project.split(/[\\/]/).at(-1)}
              <span className="grow truncate muted small">{project}</span>
            </button>
          ))}
        </section>
      )}
    </div>
  );
}
