import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { File } from 'lucide-react';
import { type KeyboardEvent, useId, useState } from 'react';
import { type Session, trpc } from '../api/client.ts';
import { PathLabel } from '../files/PathLabel.tsx';

const SHOWN = 8;

/** Offers files while the caret is in a word that starts with `@`. */
export function useMentions(
  session: Session,
  text: string,
  caret: number,
  pick: (path: string, start: number) => void,
) {
  const listId = useId();
  const query = /(?:^|\s)@(\S*)$/.exec(text.slice(Math.max(0, caret - 500), caret))?.[1];
  const start = caret - (query?.length ?? 0) - 1;
  const [dismissed, dismiss] = useState(-1);
  const [moved, move] = useState({ query, index: 0 });
  if (query === undefined && dismissed >= 0) dismiss(-1);
  const open = query !== undefined && dismissed !== start && session.state === 'ready';
  const found = useQuery({
    ...trpc.files.find.queryOptions({ id: session.id, query: query ?? '' }),
    enabled: open,
    gcTime: 0,
    placeholderData: keepPreviousData,
  });
  const paths = open ? (found.data?.slice(0, SHOWN) ?? []) : [];
  const index = moved.query === query ? moved.index : 0;

  /** Says whether the key was for the list. */
  function onKey({ key }: KeyboardEvent): boolean {
    if (!open) return false;
    const chosen = paths[index];
    const accepts = key === 'Enter' || key === 'Tab';
    // What is listed is for fewer letters than were typed.
    if (accepts && (found.isPlaceholderData || found.isPending)) return true;
    if (!chosen) return false;
    if (accepts) pick(chosen, start);
    else if (key === 'Escape') dismiss(start);
    else if (key === 'ArrowDown' || key === 'ArrowUp')
      move({ query, index: (index + (key === 'ArrowUp' ? paths.length - 1 : 1)) % paths.length });
    else return false;
    return true;
  }

  const list = paths.length > 0 && (
    <div id={listId} className="menu mentions" role="listbox" aria-label="Files">
      {paths.map((path, at) => (
        // biome-ignore lint/a11y/useKeyWithClickEvents: the field has the focus, and takes the keys for its list
        <div
          key={path}
          id={`${listId}-${at}`}
          className="menu-item"
          role="option"
          tabIndex={-1}
          aria-selected={at === index}
          onMouseDown={(event) => event.preventDefault()}
          onClick={() => pick(path, start)}
        >
          <File aria-hidden />
          <PathLabel path={path} />
        </div>
      ))}
    </div>
  );
  const aria =
    paths.length > 0 ? { 'aria-controls': listId, 'aria-activedescendant': `${listId}-${index}` } : {};
  return { list, aria, onKey };
}
