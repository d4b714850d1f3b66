import { useQuery } from '@tanstack/react-query';
import { ArrowDownToLine, CircleCheck, RefreshCw } from 'lucide-react';
import { trpc } from '../api/client.ts';
import { problemOf } from '../api/problem.ts';
import { useRemembered } from '../api/remembered.ts';
import { useCommands } from '../commands/registry.ts';
import { refresh, useWatch } from '../files/useWatch.ts';
import { GitMenu } from '../git/GitMenu.tsx';
import { openLandDialog } from '../git/LandDialog.tsx';
import { SplitToggle } from '../git/layout.tsx';
import { Review } from '../git/Review.tsx';
import { NoGit } from '../git/status.tsx';
import type { TabProps } from '../navigation/navigation.ts';
import { NotReady } from '../sandbox/NotReady.tsx';
import { Button } from '../ui/Button.tsx';
import { Segmented } from '../ui/form.tsx';
import { Empty, ProblemState } from '../ui/states.tsx';
import LastTurn from './LastTurn.tsx';

const VIEWS = [
  { value: 'all', label: 'All changes' },
  { value: 'last-turn', label: 'Last turn' },
] as const;

export default function ChangesTab({ session, active }: TabProps) {
  const { id, inPlace, state, prepared } = session;
  const [view, setView] = useRemembered<'all' | 'last-turn'>(`${id}/changes/view`, 'all');
  const ready = state === 'ready';
  const other = view === 'all' ? VIEWS[1] : VIEWS[0];
  const commands = [
    { id: 'changes.view', title: `Switch to ${other.label}`, run: () => setView(other.value) },
    { id: 'changes.refresh', title: 'Refresh the changes', icon: RefreshCw, disabled: !ready, run: refresh },
  ];
  useCommands(active ? commands.map((command) => ({ ...command, group: 'Source Control' })) : []);
  return (
    <div className="pane">
      <div className="toolbar">
        <Segmented label="Which changes" value={view} choices={VIEWS} onChange={setView} />
        <span className="grow" />
        {ready && view === 'all' && <SplitToggle active={active} />}
        {ready && <GitMenu session={session} />}
        {!inPlace && prepared && (
          <Button variant="primary" icon={ArrowDownToLine} onClick={() => openLandDialog(session)}>
            Land
          </Button>
        )}
      </div>
      {!ready ? (
        <NotReady session={session} />
      ) : view === 'all' ? (
        <AllChanges key={id} session={session} active={active} />
      ) : (
        <LastTurn session={session} />
      )}
    </div>
  );
}

function AllChanges({ session, active }: TabProps) {
  const { id, inPlace, baseBranch } = session;
  useWatch(id, active);
  const { data: review, error } = useQuery({ ...trpc.git.review.queryOptions({ id }), enabled: active });
  if (error)
    return <ProblemState problem={problemOf(error)} actions={<Button onClick={refresh}>Try again</Button>} />;
  if (!review) return <Empty title="Comparing…" />;
  if (review.kind !== 'repository') return <NoGit session={session} why={review.kind} />;
  const base = inPlace ? 'your last commit' : (baseBranch ?? 'its base');
  if (review.files.length > 0) return <Review id={id} review={review} base={base} active={active} />;
  return (
    <Empty
      icon={CircleCheck}
      title="No changes yet"
      text={`Whatever this session changes shows here, compared with ${base}.`}
    />
  );
}
