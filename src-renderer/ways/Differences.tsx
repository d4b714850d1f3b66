import { useQueries, useQuery } from '@tanstack/react-query';
import { Equal } from 'lucide-react';
import { useState } from 'react';
import type { ComparisonKind } from '../../src-main/model/comparison.ts';
import { type Outputs, trpc } from '../api/client.ts';
import { problemOf } from '../api/problem.ts';
import { PathLabel } from '../files/PathLabel.tsx';
import { FileDiff } from '../git/FileDiff.tsx';
import { Button } from '../ui/Button.tsx';
import { count } from '../ui/format.ts';
import { Empty, ProblemState } from '../ui/states.tsx';

const PAGE_FILES = 25;

type Changed = Outputs['ways']['diff']['files'][number];

/** Asked anew each time, because a running app changes its own files. */
export const useDifferences = (
  sides: { id: string; kind: ComparisonKind; from: string; to: string },
  enabled = true,
) =>
  useQuery({
    ...trpc.ways.diff.queryOptions(sides),
    enabled,
    gcTime: 0,
    staleTime: 0,
    refetchOnWindowFocus: false,
  });

export function FileLine({ file: { path, from, to }, note }: { file: Changed; note?: string }) {
  return (
    <div className="compare-file row">
      <PathLabel path={path} />
      {!(from && to) && (
        <span className={to ? 'badge success' : 'badge danger'}>{to ? 'New' : 'Deleted'}</span>
      )}
      {note && <span className="muted small">{note}</span>}
    </div>
  );
}

function FileDifference({ file }: { file: Changed }) {
  const entries = [file.from, file.to];
  const texts = useQueries({
    queries: entries.map((entry) => ({
      ...trpc.agent.recorded.queryOptions({ hash: entry?.ref ?? '' }),
      enabled: entry?.kind === 'file',
    })),
  });
  if (texts.some(({ isLoading }) => isLoading)) return null;
  const [before, after] = entries.map((entry, index) => (entry ? (texts[index]?.data ?? undefined) : null));
  if (before === undefined || after === undefined)
    return <FileLine file={file} note="A link, or binary or large" />;
  if (before === after) return <FileLine file={file} note="Only its mode or encoding differs" />;
  return <FileDiff path={file.path} before={before} after={after} />;
}

export function Differences(sides: Parameters<typeof useDifferences>[0]) {
  const { data, error, refetch } = useDifferences(sides);
  const [shown, setShown] = useState(PAGE_FILES);
  if (error)
    return (
      <ProblemState
        problem={problemOf(error)}
        actions={<Button onClick={() => refetch()}>Try again</Button>}
      />
    );
  if (!data) return <Empty title="Comparing the files…" />;
  if (data.total === 0) return <Empty icon={Equal} title="Their files are the same" />;
  return (
    <section className="stack" aria-label="Diff">
      <p className="muted">
        {count(data.total, 'file')} {data.total === 1 ? 'differs' : 'differ'}
        {data.total > data.files.length && `, of which the first ${data.files.length} are listed`}
      </p>
      {data.files.slice(0, shown).map((file) => (
        <FileDifference key={file.path} file={file} />
      ))}
      {shown < data.files.length && (
        <Button onClick={() => setShown(shown + PAGE_FILES)}>Show more files</Button>
      )}
    </section>
  );
}
