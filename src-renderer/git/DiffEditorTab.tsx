import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { CircleCheck, FilePen, Minus, Plus, Undo2 } from 'lucide-react';
import type { Change } from '../../src-main/git/changes.ts';
import { api, type Session, trpc } from '../api/client.ts';
import { problemOf } from '../api/problem.ts';
import { changeTabs, openFile } from '../files/open.ts';
import { readable } from '../files/paths.ts';
import { refresh } from '../files/useWatch.ts';
import { Button, IconButton } from '../ui/Button.tsx';
import { Empty, ProblemState } from '../ui/states.tsx';
import { attempt } from '../ui/toasts.tsx';
import { canDiscard, discardChanges, discardHunk, pathsOf } from './actions.tsx';
import { ChangeBody } from './ChangeBody.tsx';
import type { Block } from './diffModel.ts';
import { SplitToggle, useSplit } from './layout.tsx';
import { READ_ONLY_GIT, useStatus } from './status.tsx';

interface Props {
  session: Session;
  path: string;
  area: 'staged' | 'unstaged';
  active: boolean;
}

/** One file's staged or unstaged change, with buttons for each hunk. */
export function DiffEditorTab(props: Props) {
  const { session, path, area, active } = props;
  const { data: status, error } = useStatus(session.id, active);
  const change = status?.kind === 'repository' && status[area].find((each) => each.path === path);
  if (change) return <ChangeView {...props} change={change} />;
  if (error)
    return <ProblemState problem={problemOf(error)} actions={<Button onClick={refresh}>Try again</Button>} />;
  if (!status) return <Empty title="Comparing…" />;
  const close = () => changeTabs(session.id, (tab) => (tab.path === path && tab.diff === area ? null : tab));
  return (
    <Empty
      icon={CircleCheck}
      title={`This file has no ${area} changes`}
      actions={<Button onClick={close}>Close</Button>}
    />
  );
}

function ChangeView({ session: { id, inPlace }, path, area, active, change }: Props & { change: Change }) {
  const [split] = useSplit();
  const { data: content, error } = useQuery({
    ...trpc.git.diff.queryOptions({ id, change }),
    enabled: active,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const staged = area === 'staged';
  const move = {
    small: true,
    icon: staged ? Minus : Plus,
    disabled: inPlace,
    title: inPlace ? READ_ONLY_GIT : undefined,
  };
  const verb = staged ? 'Unstage' : 'Stage';

  const byHunk =
    change.kind !== 'conflict' && [change.before, change.after].every((side) => side?.mode.startsWith('100'));
  function hunkActions(block: Block) {
    const hunk = {
      path,
      stamp: content?.kind === 'text' ? content.stamp : '',
      old: block.old,
      new: block.new,
    };
    return (
      <>
        {!staged && (
          <Button small variant="ghost" icon={Undo2} onClick={() => discardHunk(id, hunk)}>
            Discard hunk
          </Button>
        )}
        <Button
          variant="ghost"
          {...move}
          onClick={() => attempt(() => api.git.moveHunk.mutate({ id, from: area, hunk }))}
        >
          {verb} hunk
        </Button>
      </>
    );
  }

  return (
    <>
      <div className="toolbar file-bar">
        <span className="grow truncate muted small file-path">{readable(path)}</span>
        <SplitToggle small active={active} />
        {change.after && change.after.mode !== '160000' && (
          <IconButton small icon={FilePen} label="Edit the file" onClick={() => openFile(id, path)} />
        )}
        {!staged && canDiscard(change) && (
          <Button small variant="ghost" onClick={() => discardChanges(id, [change])}>
            Discard
          </Button>
        )}
        <Button
          {...move}
          onClick={() =>
            attempt(() => api.git[staged ? 'unstage' : 'stage'].mutate({ id, paths: pathsOf([change]) }))
          }
        >
          {change.kind === 'conflict' ? 'Mark resolved' : verb}
        </Button>
      </div>
      {error ? (
        <ProblemState problem={problemOf(error)} actions={<Button onClick={refresh}>Try again</Button>} />
      ) : (
        <div className="diff-scroller">
          {content && (
            <ChangeBody
              id={id}
              change={change}
              content={content}
              split={split}
              hunkActions={byHunk ? hunkActions : undefined}
            />
          )}
        </div>
      )}
    </>
  );
}
