import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { CaseSensitive, Regex } from 'lucide-react';
import { useEffect, useMemo, useRef, useState } from 'react';
import { trpc } from '../api/client.ts';
import { problemOf } from '../api/problem.ts';
import { IconButton } from '../ui/Button.tsx';
import { Input } from '../ui/form.tsx';
import { count } from '../ui/format.ts';
import { ProblemNotice } from '../ui/states.tsx';
import { FileIcon } from './FileIcon.tsx';
import { List } from './List.tsx';
import { openFile } from './open.ts';
import { PathLabel } from './PathLabel.tsx';

const SEARCH_AFTER_MS = 150;

/** A regular expression is left unmarked: the window's own engine could hang on what ripgrep runs with ease. */
function Marked({ text, word }: { text: string; word: string }) {
  const at = word ? text.toLowerCase().indexOf(word.toLowerCase()) : -1;
  if (at < 0) return text;
  return (
    <>
      {text.slice(0, at)}
      <mark>{text.slice(at, at + word.length)}</mark>
      {text.slice(at + word.length)}
    </>
  );
}

export function SearchPanel({ id, active }: { id: string; active: boolean }) {
  const [typed, setTyped] = useState('');
  const [query, setQuery] = useState('');
  const [matchCase, setMatchCase] = useState(false);
  const [regex, setRegex] = useState(false);
  const [selected, setSelected] = useState<string | null>(null);
  const list = useRef<HTMLDivElement | null>(null);
  useEffect(() => {
    const timer = setTimeout(setQuery, SEARCH_AFTER_MS, typed);
    return () => clearTimeout(timer);
  }, [typed]);

  const search = useQuery({
    ...trpc.files.search.queryOptions({ id, query, matchCase, regex }, { trpc: { abortOnUnmount: true } }),
    enabled: active && query !== '',
    placeholderData: keepPreviousData,
    staleTime: 0,
    gcTime: 0,
  });
  const found = query ? search.data : undefined;
  const rows = useMemo(
    () =>
      (found?.matches ?? []).flatMap((match, index, all) => [
        ...(all[index - 1]?.path === match.path ? [] : [{ ...match, key: `:${match.path}`, head: true }]),
        { ...match, key: `${match.line}:${match.path}`, head: false },
      ]),
    [found],
  );
  const summary = !found
    ? query
      ? 'Searching…'
      : 'Searches the text of every file that git does not ignore.'
    : rows.length === 0
      ? 'Nothing found.'
      : `${found.more ? 'The first ' : ''}${count(found.matches.length, 'result')} in ${count(rows.length - found.matches.length, 'file')}`;

  return (
    <div className="pane">
      <div className="side-head row">
        <Input
          role="searchbox"
          aria-label="Search in files"
          placeholder="Search in files"
          maxLength={1000}
          value={typed}
          onChange={setTyped}
          onKeyDown={({ key }) =>
            key === 'Enter' ? query && search.refetch() : key === 'ArrowDown' && list.current?.focus()
          }
        />
        <IconButton
          small
          icon={CaseSensitive}
          label="Match case"
          aria-pressed={matchCase}
          onClick={() => setMatchCase(!matchCase)}
        />
        <IconButton
          small
          icon={Regex}
          label="Regular expression"
          aria-pressed={regex}
          onClick={() => setRegex(!regex)}
        />
      </div>
      {search.error ? (
        <ProblemNotice flush problem={problemOf(search.error)} />
      ) : (
        <p className="side-note" role="status">
          {summary}
        </p>
      )}
      {rows.length > 0 && (
        <List
          ref={(element) => void (list.current = element)}
          label="Search results"
          rows={rows}
          selected={selected}
          onSelect={setSelected}
          onActivate={({ path, line }) => openFile(id, path, line)}
          rowProps={({ head }) => ({ 'aria-level': head ? 1 : 2 })}
        >
          {({ head, path, line, text }) =>
            head ? (
              <>
                <FileIcon path={path} />
                <PathLabel path={path} />
              </>
            ) : (
              <>
                <span className="match-line">{line}</span>
                <span className="truncate small">
                  <Marked text={text} word={regex ? '' : query} />
                </span>
              </>
            )
          }
        </List>
      )}
    </div>
  );
}
