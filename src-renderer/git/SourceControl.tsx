import { useMutation, useQuery } from '@tanstack/react-query';
import {
  Check,
  ChevronDown,
  ChevronRight,
  GitBranch,
  type LucideIcon,
  Minus,
  Plus,
  RefreshCw,
  Undo2,
} from 'lucide-react';
import { useMemo, useState } from 'react';
import type { Change } from '../../src-main/git/changes.ts';
import { api, type Outputs, type Session, trpc } from '../api/client.ts';
import { problemOf } from '../api/problem.ts';
import { useRemembered } from '../api/remembered.ts';
import { useCommands } from '../commands/registry.ts';
import { FileIcon } from '../files/FileIcon.tsx';
import { List } from '../files/List.tsx';
import { openTab } from '../files/open.ts';
import { PathLabel } from '../files/PathLabel.tsx';
import { folderOf, nameOf, readable } from '../files/paths.ts';
import { refresh } from '../files/useWatch.ts';
import type { TabProps } from '../navigation/navigation.ts';
import { Button, IconButton } from '../ui/Button.tsx';
import { classes } from '../ui/classes.ts';
import { TextArea } from '../ui/form.tsx';
import { count } from '../ui/format.ts';
import { Empty, Notice, ProblemNotice, ProblemState } from '../ui/states.tsx';
import { attempt } from '../ui/toasts.tsx';
import { abortMerge, canDiscard, commit, discardChanges, pathsOf } from './actions.tsx';
import { GitMenu } from './GitMenu.tsx';
import { KindMark, NoGit, READ_ONLY_GIT, useStatus } from './status.tsx';

type Status = Extract<Outputs['git']['status'], { kind: 'repository' }>;

export function SourceControl({ session, active }: TabProps) {
  const { data: status, error } = useStatus(session.id, active);
  if (error)
    return <ProblemState problem={problemOf(error)} actions={<Button onClick={refresh}>Try again</Button>} />;
  if (!status) return <Empty title="Reading the status…" />;
  if (status.kind !== 'repository') return <NoGit session={session} why={status.kind} />;
  return (
    <section className="pane" aria-label="Source Control">
      <div className="side-head row git-branch">
        <GitBranch aria-hidden />
        <span className="grow truncate">{status.branch ?? `Detached at ${status.head?.slice(0, 7)}`}</span>
        <IconButton small icon={RefreshCw} label="Refresh" onClick={refresh} />
        <GitMenu small session={session} />
      </div>
      <CommitBox session={session} status={status} active={active} />
      <ChangeList session={session} status={status} active={active} />
      {status.unlisted > 0 && (
        <p className="side-note">
          {count(status.unlisted, 'more change')} not listed. A folder may be missing from .gitignore.
        </p>
      )}
      <History id={session.id} active={active} />
    </section>
  );
}

interface PartProps {
  session: Session;
  status: Status;
  active: boolean;
}

function CommitBox({ session: { id, inPlace }, status: { staged, unstaged, merging }, active }: PartProps) {
  const [message, setMessage] = useRemembered(`${id}/commitMessage`, '');
  const all = staged.length === 0 && !merging;
  const text = message.trim() || (merging ? 'Merge' : '');
  const run = useMutation({ mutationFn: () => commit(id, text, all, () => setMessage('')) });
  const conflicts = unstaged.some(({ kind }) => kind === 'conflict');
  const disabled = inPlace || conflicts || !text || run.isPending || (all && unstaged.length === 0);
  useCommands(
    active
      ? [
          {
            id: 'git.commit',
            title: 'Commit',
            group: 'Source Control',
            icon: Check,
            disabled,
            run: () => run.mutate(),
          },
        ]
      : [],
  );
  return (
    <div className="commit-box">
      {merging && (
        <Notice tone="warning">
          {conflicts ? 'Resolve and stage each conflict, then commit.' : 'Commit to finish the merge.'}
          <Button small disabled={inPlace} onClick={() => abortMerge(id)}>
            Abort merge
          </Button>
        </Notice>
      )}
      {!inPlace && (
        <TextArea
          aria-label="Commit message"
          placeholder={merging ? 'Merge' : 'Commit message'}
          value={message}
          onChange={setMessage}
          onKeyDown={({ key, ctrlKey, metaKey }) =>
            key === 'Enter' && (ctrlKey || metaKey) && !disabled && run.mutate()
          }
        />
      )}
      <Button
        variant={disabled ? undefined : 'primary'}
        icon={Check}
        busy={run.isPending}
        disabled={disabled}
        onClick={() => run.mutate()}
      >
        {all && unstaged.length > 0 && !inPlace ? 'Commit all' : 'Commit'}
      </Button>
      {inPlace && <p className="field-hint">{READ_ONLY_GIT}</p>}
      {run.error && <ProblemNotice problem={problemOf(run.error)} />}
    </div>
  );
}

/** A heading, which stands for all of its changes, or one change. */
interface Row {
  key: string;
  area: 'staged' | 'unstaged';
  changes: Change[];
  heading?: string;
}

const labelOf = ({ path, kind }: Change, area: Row['area']) =>
  `${readable(`${nameOf(path)} ${folderOf(path)}`).trim()}, ${area === 'staged' ? 'staged' : kind}`;

interface Action {
  label: string;
  icon: LucideIcon;
  key: string;
  off?: boolean;
  run(): unknown;
}

function ChangeList({ session: { id, inPlace }, status, active }: PartProps) {
  const [selected, setSelected] = useState<string | null>(null);
  const rows = useMemo(() => {
    const group = (heading: string, area: Row['area'], changes: Change[]): Row[] =>
      changes.length === 0
        ? []
        : [
            { key: heading, area, changes, heading },
            ...changes.map((change) => ({ key: `${area}:${change.path}`, area, changes: [change] })),
          ];
    return [
      ...group(
        'Conflicts',
        'unstaged',
        status.unstaged.filter(({ kind }) => kind === 'conflict'),
      ),
      ...group('Staged', 'staged', status.staged),
      ...group(
        'Unstaged',
        'unstaged',
        status.unstaged.filter(({ kind }) => kind !== 'conflict'),
      ),
    ];
  }, [status]);

  function actionsOf({ area, changes, heading }: Row): Action[] {
    const what =
      heading === 'Conflicts' ? 'all conflicts' : heading ? 'all' : readable(changes[0]?.path ?? '');
    // "All" takes in the changes that are too many to list, but never a conflict.
    const paths = heading && !rows.some((row) => row.heading === 'Conflicts') ? undefined : pathsOf(changes);
    if (area === 'staged')
      return [
        {
          label: `Unstage ${what}`,
          icon: Minus,
          key: ' ',
          off: inPlace,
          run: () => api.git.unstage.mutate({ id, paths }),
        },
      ];
    const loose = changes.filter(canDiscard);
    return [
      ...(loose.length > 0
        ? [{ label: `Discard ${what}`, icon: Undo2, key: 'Delete', run: () => discardChanges(id, loose) }]
        : []),
      {
        label: `Stage ${what}`,
        icon: Plus,
        key: ' ',
        off: inPlace,
        run: () => api.git.stage.mutate({ id, paths }),
      },
    ];
  }
  const forAll = rows.filter(({ heading }) => heading).flatMap(actionsOf);
  useCommands(
    active
      ? forAll.map(({ label, icon, off, run }) => ({
          id: `git.${label}`,
          title: label,
          group: 'Source Control',
          icon,
          disabled: off,
          run,
        }))
      : [],
  );

  if (rows.length === 0) return <p className="side-note grow">No uncommitted changes.</p>;
  return (
    <List
      label="Changes"
      rows={rows}
      selected={selected}
      onSelect={setSelected}
      onActivate={({ heading, area, changes: [change] }) =>
        !heading && change && openTab(id, { path: change.path, diff: area })
      }
      onKey={(key, row) => {
        const action = actionsOf(row).find(
          (each) => each.key === key.replace('Backspace', 'Delete') && !each.off,
        );
        return action && attempt(action.run);
      }}
      rowProps={({ heading, area, changes }) => ({
        'aria-label': heading ? `${heading} ${changes.length}` : labelOf(changes[0] as Change, area),
        'aria-level': heading ? 1 : 2,
        className: classes('change-row', heading && 'heading'),
      })}
    >
      {(row) => {
        const [change] = row.changes as [Change];
        return (
          <>
            {!row.heading && <FileIcon path={change.path} />}
            <span className="grow row">
              {row.heading ? `${row.heading} ` : <PathLabel path={change.path} />}
            </span>
            <span className="change-actions">
              {actionsOf(row).map(({ label, icon, off, run }) => (
                <IconButton
                  key={label}
                  small
                  tabIndex={-1}
                  icon={icon}
                  label={label}
                  disabled={off}
                  onClick={(event) => {
                    event.stopPropagation();
                    void attempt(run);
                  }}
                />
              ))}
            </span>
            {row.heading ? (
              <span className="badge">{row.changes.length}</span>
            ) : (
              <KindMark kind={change.kind} />
            )}
          </>
        );
      }}
    </List>
  );
}

const DAY_MS = 24 * 60 * 60 * 1000;

function when(time: number): string {
  const style =
    Date.now() - time < DAY_MS ? { timeStyle: 'short' as const } : { dateStyle: 'medium' as const };
  return new Date(time).toLocaleString(undefined, style);
}

function History({ id, active }: { id: string; active: boolean }) {
  const [open, setOpen] = useRemembered('git/history', true);
  const { data: commits } = useQuery({ ...trpc.git.history.queryOptions({ id }), enabled: active && open });
  return (
    <div className="history">
      <button type="button" className="row" aria-expanded={open} onClick={() => setOpen(!open)}>
        {open ? <ChevronDown aria-hidden /> : <ChevronRight aria-hidden />}
        History
      </button>
      {open && commits?.length === 0 && <p className="side-note">No commits yet.</p>}
      {open && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
        <ol aria-label="History" tabIndex={0}>
          {commits?.map(({ id: hash, subject, author, time }) => (
            <li key={hash} title={subject}>
              <div className="truncate">{subject}</div>
              <div className="truncate muted small">
                {hash.slice(0, 7)} · {author} · {when(time)}
              </div>
            </li>
          ))}
        </ol>
      )}
    </div>
  );
}
