import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { ChevronDown, ChevronRight, FilePen } from 'lucide-react';
import { memo, useCallback, useEffect, useRef, useState } from 'react';
import { api, type Outputs } from '../api/client.ts';
import { problemOf } from '../api/problem.ts';
import { recall, remember, useRemembered } from '../api/remembered.ts';
import { openFile } from '../files/open.ts';
import { PathLabel } from '../files/PathLabel.tsx';
import { readable } from '../files/paths.ts';
import { Button, IconButton } from '../ui/Button.tsx';
import { Checkbox } from '../ui/form.tsx';
import { count } from '../ui/format.ts';
import { ProblemNotice } from '../ui/states.tsx';
import { ChangeBody } from './ChangeBody.tsx';
import { Counts } from './Diff.tsx';
import { useSplit } from './layout.tsx';
import { KindMark } from './status.tsx';

type Whole = Extract<Outputs['git']['review'], { kind: 'repository' }>;
type File = Whole['files'][number];

/** Files are added to the page this many at a time, as its end comes near. */
const PAGE_FILES = 40;
/** A diff of more lines than this starts closed, as does a lockfile's. */
const OPEN_LINES = 1000;
const GENERATED = /(^|\/)(package-lock\.json|pnpm-lock\.yaml|go\.sum|[^/]+\.(lock|min\.js|min\.css|map))$/;
const MAX_VIEWED = 10_000;
const NONE: string[] = [];

/** Calls back when its element comes within a screen or so of the review's view. */
function useNear(onNear: () => void) {
  return useCallback(
    (element: HTMLElement | null) => {
      if (!element) return;
      const observer = new IntersectionObserver(
        (entries) => entries.some((entry) => entry.isIntersecting) && onNear(),
        {
          root: element.closest('.review'),
          rootMargin: '800px',
        },
      );
      observer.observe(element);
      return () => observer.disconnect();
    },
    [onNear],
  );
}

export function Review({
  id,
  review,
  base,
  active,
}: {
  id: string;
  review: Whole;
  base: string;
  active: boolean;
}) {
  const { files, unlisted } = review;
  // A mark is the stamp of the diff that was seen, so a file that changes again is no longer viewed.
  const viewed = new Set(useRemembered(`${id}/viewed`, NONE)[0]);
  const [limit, setLimit] = useState(PAGE_FILES);
  const more = useNear(useCallback(() => setLimit(limit + PAGE_FILES), [limit]));
  return (
    <section className="review" aria-label="Review">
      <div className="row review-summary">
        <span className="truncate">
          <strong>{count(files.length + unlisted, 'file')}</strong>{' '}
          <span className="muted">against {base}</span>
        </span>
        <Counts added={review.added} removed={review.removed} />
        <span className="grow" />
        <span className="muted small">
          {files.filter(({ stamp }) => viewed.has(stamp)).length} of {files.length} viewed
        </span>
      </div>
      {files.slice(0, limit).map((file) => (
        <Card key={file.path} id={id} file={file} viewed={viewed.has(file.stamp)} active={active} />
      ))}
      {files.length > limit && (
        <div ref={more} className="diff-note">
          Loading more…
        </div>
      )}
      {unlisted > 0 && (
        <p className="diff-note">
          {count(unlisted, 'more file')} not listed. A folder may be missing from .gitignore.
        </p>
      )}
    </section>
  );
}

const Card = memo(
  ({ id, file, viewed, active }: { id: string; file: File; viewed: boolean; active: boolean }) => {
    const { path, kind, stamp, added = 0, removed = 0 } = file;
    const [split] = useSplit();
    const [near, setNear] = useState(false);
    const [chosen, setChosen] = useState<boolean | null>(null);
    const head = useRef<HTMLDivElement>(null);
    const open = chosen ?? !(viewed || added + removed > OPEN_LINES || GENERATED.test(path));
    // biome-ignore lint/correctness/useExhaustiveDependencies: a change of the mark overrides the chevron
    useEffect(() => setChosen(null), [viewed]);
    const {
      data: content,
      error,
      refetch,
    } = useQuery({
      // By stamp, and outside the API's own keys, so that only a file that changed is fetched again.
      queryKey: ['review', id, stamp],
      queryFn: () => api.git.diff.query({ id, change: file }),
      enabled: active && open && near,
      placeholderData: keepPreviousData,
      gcTime: 0,
    });

    function mark(seen: boolean) {
      const others = recall(`${id}/viewed`, NONE).filter((each) => each !== stamp);
      remember(`${id}/viewed`, seen ? [...others, stamp].slice(-MAX_VIEWED) : others);
      // Closing a long file from its middle would otherwise jump past the next ones.
      requestAnimationFrame(() => head.current?.scrollIntoView({ block: 'nearest' }));
    }

    return (
      <article
        ref={useNear(useCallback(() => setNear(true), []))}
        className="diff-card"
        aria-label={readable(path)}
      >
        <div ref={head} className="diff-head row">
          <button type="button" className="row grow" aria-expanded={open} onClick={() => setChosen(!open)}>
            {open ? <ChevronDown aria-hidden /> : <ChevronRight aria-hidden />}
            <KindMark kind={kind} />
            <PathLabel path={path} />
          </button>
          <Counts added={added} removed={removed} />
          {file.after && file.after.mode !== '160000' && (
            <IconButton small icon={FilePen} label="Edit the file" onClick={() => openFile(id, path)} />
          )}
          <Checkbox checked={viewed} onChange={mark}>
            <span className="small muted">Viewed</span>
          </Checkbox>
        </div>
        {!open ? null : error ? (
          <ProblemNotice
            flush
            problem={problemOf(error)}
            actions={
              <Button small onClick={() => refetch()}>
                Try again
              </Button>
            }
          />
        ) : content ? (
          <ChangeBody id={id} change={file} content={content} split={split} />
        ) : (
          <div aria-busy style={{ height: 20 * Math.min(added + removed + 6, 40) }} />
        )}
      </article>
    );
  },
);
