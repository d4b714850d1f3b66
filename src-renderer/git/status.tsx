import { useQuery } from '@tanstack/react-query';
import { GitBranch } from 'lucide-react';
import type { ChangeKind } from '../../src-main/git/changes.ts';
import type { NoGit as Why } from '../../src-main/git/status.ts';
import { api, type Session, trpc } from '../api/client.ts';
import { editSettings } from '../sessions/actions.tsx';
import { Button } from '../ui/Button.tsx';
import { Empty } from '../ui/states.tsx';
import { attempt } from '../ui/toasts.tsx';
import './git.css';

/** A tab that is not shown asks the sandbox nothing. */
export const useStatus = (id: string, active: boolean) =>
  useQuery({ ...trpc.git.status.queryOptions({ id }), enabled: active });

const LETTERS: Record<ChangeKind, string> = {
  added: 'A',
  modified: 'M',
  deleted: 'D',
  renamed: 'R',
  untracked: 'U',
  conflict: '!',
};

export const KindMark = ({ kind }: { kind: ChangeKind }) => (
  <span
    className="kind-mark"
    data-change={kind}
    role="img"
    aria-label={kind}
    title={kind}
    data-letter={LETTERS[kind]}
  />
);

export const READ_ONLY_GIT =
  'In place, .git is read-only to the sandbox. Stage and commit with your own git.';

export function NoGit({ session, why }: { session: Session; why: Why['kind'] }) {
  if (why === 'no-git-program') {
    const actions = <Button onClick={() => editSettings(session)}>Edit settings</Button>;
    return (
      <Empty
        icon={GitBranch}
        title="This image has no git"
        text="Changes are read with the sandbox's own git. Choose an image that has it."
        actions={actions}
      />
    );
  }
  if (why === 'outside') {
    const text =
      'It is part of a repository that the sandbox cannot see. Use your own git, or open the folder as a private clone.';
    return <Empty icon={GitBranch} title="This folder's history is outside the sandbox" text={text} />;
  }
  const start = () => attempt(() => api.git.start.mutate({ id: session.id }));
  return (
    <Empty
      icon={GitBranch}
      title="This folder is not a git repository"
      text="With one, you can see what changed and go back."
      actions={
        <Button variant="primary" onClick={start}>
          Start a repository
        </Button>
      }
    />
  );
}
