import { useQuery } from '@tanstack/react-query';
import { api, type Session, trpc } from '../api/client.ts';
import { problemOf } from '../api/problem.ts';
import { AffectedFiles } from '../checkpoints/AffectedFiles.tsx';
import { toastNotices } from '../checkpoints/actions.tsx';
import { Button, Spinner } from '../ui/Button.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { count } from '../ui/format.ts';
import { Notice, ProblemNotice } from '../ui/states.tsx';
import { toast } from '../ui/toasts.tsx';
import { FileLine, useDifferences } from './Differences.tsx';
import { type Comparison, showCompare, type Way } from './mode.ts';

export function KeepDialog({
  owner: { id, inPlace },
  comparison,
  way,
}: {
  owner: Session;
  comparison: Comparison;
  way: Way;
}) {
  const differences = useDifferences({ id, kind: 'ways', from: id, to: way.id }, !inPlace);
  const affected = useQuery({
    ...trpc.ways.affected.queryOptions({ id, way: way.id }),
    // The user agrees to the list that they have read, so it must not be replaced under their click.
    staleTime: 'static',
    gcTime: 0,
    enabled: inPlace,
  });
  const { data, error, refetch } = inPlace ? affected : differences;
  const listed = affected.data;
  async function keep() {
    const { notices } = await api.ways.keep.mutate({ id, way: way.id, listed });
    showCompare(id, null);
    toast(`Kept ${way.name}. The timeline in the chat can rewind it.`);
    toastNotices(notices);
  }
  const others = comparison.ways.length - 1;
  const yours = listed?.filter((file) => file.yours).length ?? 0;
  return (
    <Dialog
      title={`Keep ${way.name}?`}
      description={`Its ${inPlace ? 'changes' : 'files'}, data and chat become this session's, as a step that you can rewind.${others > 0 ? ` The other ${others > 1 ? `${others} ways are` : 'way is'} deleted.` : ''}`}
      action={{ label: `Keep ${way.name}`, run: keep, disabled: inPlace && !data }}
    >
      {error && (
        <ProblemNotice
          problem={problemOf(error)}
          actions={
            <Button small onClick={() => refetch()}>
              Try again
            </Button>
          }
        />
      )}
      {!data && !error && (
        <p className="row muted">
          <Spinner />
          Comparing the files…
        </p>
      )}
      {yours > 0 && (
        <Notice tone="warning">
          Since the ways began, you too have changed {count(yours, 'file')} that {way.name} changed. Its
          version replaces yours, committed or not.
        </Notice>
      )}
      {listed && <h3>{count(listed.length, 'file')} will change in your project folder</h3>}
      {listed && listed.length > 0 && <AffectedFiles files={listed} restored="New" />}
      {differences.data && !inPlace && (
        <div>
          <h3>{count(differences.data.total, 'file')} will change</h3>
          {differences.data.files.map((file) => (
            <FileLine key={file.path} file={file} />
          ))}
        </div>
      )}
    </Dialog>
  );
}
