import { keepPreviousData, useQuery } from '@tanstack/react-query';
import {
  ChevronDown,
  ChevronRight,
  ChevronsDownUp,
  Copy,
  CornerDownRight,
  FilePlus,
  FolderPlus,
  MessageSquarePlus,
  Pencil,
  Trash2,
} from 'lucide-react';
import { ContextMenu } from 'radix-ui';
import { type DragEvent, useEffect, useMemo, useRef, useState } from 'react';
import { trpc } from '../api/client.ts';
import { problemOf } from '../api/problem.ts';
import { useRemembered } from '../api/remembered.ts';
import { useCommands } from '../commands/registry.ts';
import { addToDraft } from '../draft/draft.ts';
import { copyIn, createEntry, deleteEntry, moveEntry, renameEntry } from '../files/actions.tsx';
import { FileIcon } from '../files/FileIcon.tsx';
import { List } from '../files/List.tsx';
import { openFile, openTab } from '../files/open.ts';
import { folderOf, foldersAbove, isWithin, joinPath, nameOf, readable } from '../files/paths.ts';
import { refresh } from '../files/useWatch.ts';
import { KindMark, useStatus } from '../git/status.tsx';
import { Button, IconButton } from '../ui/Button.tsx';
import { classes } from '../ui/classes.ts';
import { Input } from '../ui/form.tsx';
import { ProblemNotice } from '../ui/states.tsx';
import { attempt, copyText } from '../ui/toasts.tsx';
import { rowsOfPaths, type TreeRow, useTreeRows } from './treeRows.ts';

const NONE: string[] = [];
const INDENT_PX = 12;

/** Each changed path's kind of change, the folders that hold one, and whether a path is ignored. */
function useMarks(id: string, active: boolean) {
  const { data: status } = useStatus(id, active);
  const { data: ignored } = useQuery({ ...trpc.git.ignored.queryOptions({ id }), enabled: active });
  return useMemo(() => {
    const changes = status?.kind === 'repository' ? [...status.staged, ...status.unstaged] : [];
    const dimmed = new Set(ignored?.map((path) => path.replace(/\/$/, '')));
    return {
      kinds: new Map(changes.map(({ path, kind }) => [path, kind])),
      holding: new Set(changes.flatMap(({ path }) => foldersAbove(path))),
      isIgnored: (path: string) => [...foldersAbove(path), path].some((each) => dimmed.has(each)),
    };
  }, [status, ignored]);
}

export function Tree({ id, active, current }: { id: string; active: boolean; current?: string }) {
  const [expanded, setExpanded] = useRemembered(`${id}/expanded`, NONE);
  const [query, setQuery] = useState('');
  const [selected, setSelected] = useState<string | null>(null);
  const [dropFolder, setDropFolder] = useState<string | null>(null);
  const dragged = useRef<string | null>(null);
  const list = useRef<HTMLDivElement | null>(null);

  const tree = useTreeRows(id, expanded, active);
  const filtering = query.trim() !== '';
  const found = useQuery({
    ...trpc.files.filter.queryOptions({ id, query }),
    enabled: active && filtering,
    placeholderData: keepPreviousData,
    gcTime: 0,
  }).data;
  const rows = useMemo(
    () => (filtering && found ? rowsOfPaths(found.paths) : tree.rows),
    [filtering, found, tree.rows],
  );
  const { kinds, holding, isIgnored } = useMarks(id, active);

  const row = rows.find(({ key }) => key === selected);
  const error = tree.errorOf('') ?? (row && tree.errorOf(row.key));
  const folderFor = (each?: TreeRow) => (!each ? '' : each.folder ? each.key : folderOf(each.key));
  const toggle = ({ key, open }: TreeRow) =>
    filtering || setExpanded(open ? expanded.filter((each) => each !== key) : [...expanded, key]);
  function reveal(path: string | null | undefined) {
    if (!path) return;
    const closed = foldersAbove(path).filter((folder) => !expanded.includes(folder));
    if (closed.length > 0) setExpanded([...expanded, ...closed]);
    setSelected(path);
  }
  // biome-ignore lint/correctness/useExhaustiveDependencies: only showing another file moves the tree
  useEffect(() => reveal(current), [current]);

  const create = (folder: boolean) => async () => reveal(await createEntry(id, folderFor(row), folder));
  const path = row?.key ?? '';
  const actions = [
    { id: 'file.new', title: 'New file…', icon: FilePlus, run: create(false) },
    { id: 'file.newFolder', title: 'New folder…', icon: FolderPlus, run: create(true) },
    {
      id: 'file.mention',
      title: 'Add file to chat',
      icon: MessageSquarePlus,
      disabled: !row || row.folder,
      run: () => addToDraft(id, { kind: 'file', path }),
    },
    { id: 'file.copyPath', title: 'Copy path', icon: Copy, disabled: !row, run: () => copyText(path) },
    {
      id: 'file.rename',
      title: 'Rename or move…',
      icon: Pencil,
      hint: 'F2',
      disabled: !row,
      run: () => renameEntry(id, path),
    },
    {
      id: 'file.delete',
      title: 'Delete file or folder…',
      icon: Trash2,
      hint: 'Del',
      disabled: !row,
      run: () => deleteEntry(id, path, Boolean(row?.folder && !row.link)),
    },
  ];
  const collapse = {
    id: 'file.collapse',
    title: 'Collapse all folders',
    icon: ChevronsDownUp,
    run: () => setExpanded([]),
  };
  useCommands(active ? [...actions, collapse].map((action) => ({ ...action, group: 'Files' })) : []);

  function onKey(key: string, at: TreeRow) {
    if (key === 'ArrowRight')
      at.open ? setSelected(rows[rows.indexOf(at) + 1]?.key ?? at.key) : at.folder && toggle(at);
    else if (key === 'ArrowLeft')
      at.open && !filtering ? toggle(at) : setSelected(folderOf(at.key) || at.key);
    else if (key === ' ') at.folder ? toggle(at) : openTab(id, { path: at.key });
    else if (key === 'F2') void renameEntry(id, at.key);
    else if (key === 'Delete' || key === 'Backspace') void deleteEntry(id, at.key, at.folder && !at.link);
    else return false;
    return true;
  }

  const dropInto = (folder: string) => ({
    onDragOver(event: DragEvent) {
      event.stopPropagation();
      const from = dragged.current;
      if (
        from === null
          ? !event.dataTransfer.types.includes('Files')
          : isWithin(folder, from) || folder === folderOf(from)
      )
        return setDropFolder(null);
      event.preventDefault();
      setDropFolder(folder);
    },
    onDrop(event: DragEvent) {
      event.preventDefault();
      event.stopPropagation();
      const from = dragged.current;
      dragged.current = null;
      setDropFolder(null);
      if (folder && !expanded.includes(folder)) setExpanded([...expanded, folder]);
      void attempt(() =>
        from === null
          ? copyIn(id, folder, event.dataTransfer)
          : moveEntry(id, from, joinPath(folder, nameOf(from))),
      );
    },
  });

  return (
    <div className="pane">
      <div className="side-head row">
        <Input
          role="searchbox"
          aria-label="Search the tree"
          placeholder="Search"
          maxLength={1000}
          value={query}
          onChange={setQuery}
          onKeyDown={({ key }) =>
            key === 'Escape' ? setQuery('') : key === 'ArrowDown' && list.current?.focus()
          }
        />
        <IconButton small icon={FilePlus} label="New file" onClick={create(false)} />
        <IconButton small icon={FolderPlus} label="New folder" onClick={create(true)} />
      </div>
      {error ? (
        <ProblemNotice
          flush
          problem={problemOf(error)}
          actions={
            <Button small onClick={refresh}>
              Try again
            </Button>
          }
        />
      ) : null}
      {tree.loaded && rows.length === 0 && (
        <p className="side-note">
          {filtering ? 'No file name matches.' : 'No files yet. Make one, or drop some here.'}
        </p>
      )}
      <ContextMenu.Root modal={false}>
        <ContextMenu.Trigger asChild>
          <div className="pane">
            <List
              ref={(element) => void (list.current = element)}
              label="Files"
              rows={rows}
              selected={selected}
              onSelect={setSelected}
              onActivate={(each, byKeyboard) =>
                each.folder
                  ? toggle(each)
                  : byKeyboard
                    ? openFile(id, each.key)
                    : openTab(id, { path: each.key })
              }
              onKey={onKey}
              className={classes(dropFolder === '' && 'drop')}
              onPointerDown={({ target }) => (target as Element).closest('.file-row') || setSelected(null)}
              onDragLeave={() => setDropFolder(null)}
              {...dropInto('')}
              rowProps={(each) => ({
                'aria-label': readable(nameOf(each.key)),
                'aria-description': kinds.get(each.key) ?? (isIgnored(each.key) ? 'ignored' : undefined),
                'aria-level': each.depth + 1,
                'aria-expanded': each.folder ? each.open : undefined,
                className: classes(
                  isIgnored(each.key) && 'ignored',
                  dropFolder && isWithin(each.key, dropFolder) && 'drop',
                ),
                style: { paddingLeft: 6 + each.depth * INDENT_PX },
                draggable: true,
                onDragStart: () => (dragged.current = each.key),
                onDragEnd: () => (dragged.current = null),
                onContextMenu: () => setSelected(each.key),
                ...dropInto(folderFor(each)),
              })}
            >
              {({ key, folder, open, link }) => {
                const kind = kinds.get(key);
                return (
                  <>
                    {folder ? (
                      open ? (
                        <ChevronDown aria-hidden />
                      ) : (
                        <ChevronRight aria-hidden />
                      )
                    ) : (
                      <FileIcon path={key} />
                    )}
                    <span className="grow truncate" data-change={kind} title={readable(key)}>
                      {readable(nameOf(key))}
                    </span>
                    {link && <CornerDownRight aria-label="link" />}
                    {kind ? (
                      <KindMark kind={kind} />
                    ) : (
                      holding.has(key) && <span className="kind-mark holding" />
                    )}
                  </>
                );
              }}
            </List>
          </div>
        </ContextMenu.Trigger>
        <ContextMenu.Portal>
          <ContextMenu.Content className="menu" collisionPadding={8}>
            {actions
              .filter(({ disabled }) => !disabled)
              .map(({ id: name, title, icon: Icon, hint, run }) => (
                <ContextMenu.Item
                  key={name}
                  className={classes('menu-item', name === 'file.delete' && 'danger')}
                  onSelect={() => attempt(run)}
                >
                  <Icon aria-hidden />
                  <span className="grow">{title}</span>
                  {hint && <kbd>{hint}</kbd>}
                </ContextMenu.Item>
              ))}
          </ContextMenu.Content>
        </ContextMenu.Portal>
      </ContextMenu.Root>
      {filtering && found && found.total > found.paths.length && (
        <p className="side-note">
          The first {found.paths.length.toLocaleString('en')} of {found.total.toLocaleString('en')}. Type more
          to narrow them.
        </p>
      )}
    </div>
  );
}
