import { Eye, FileQuestion, FileWarning, FileX, RotateCcw, Save } from 'lucide-react';
import { lazy, Suspense, useEffect, useState } from 'react';
import type { Problem } from '../../src-main/common/errors.ts';
import { problemOf } from '../api/problem.ts';
import { useRemembered } from '../api/remembered.ts';
import { useCommands } from '../commands/registry.ts';
import { closeTab } from '../files/actions.tsx';
import { type Buffer, bufferKey, isDirty } from '../files/buffers.ts';
import { OtherUnsaved } from '../files/OtherUnsaved.tsx';
import { useJump } from '../files/open.ts';
import { extensionOf, readable } from '../files/paths.ts';
import { isPicture, Picture } from '../files/pictures.tsx';
import { buffers, useBuffers } from '../files/windowBuffers.ts';
import { Button } from '../ui/Button.tsx';
import { Segmented } from '../ui/form.tsx';
import { formatBytes } from '../ui/format.ts';
import { Empty, ProblemNotice, ProblemState } from '../ui/states.tsx';
import { attempt } from '../ui/toasts.tsx';
import { Conflict } from './Conflict.tsx';

const Editor = lazy(() => import('../files/Editor.tsx'));
const Rendered = lazy(() => import('../files/Rendered.tsx'));

const RENDERED = ['md', 'markdown', 'mdx', 'svg', 'html', 'htm'];
const MODES = [
  { value: 'editor', label: 'Editor' },
  { value: 'preview', label: 'Preview' },
] as const;
const NONE: string[] = [];

interface Props {
  id: string;
  path: string;
  active: boolean;
  /** Grows when anything in the workspace changes. */
  revision: number;
}

export function FileView({ id, path, active, revision }: Props) {
  const buffer = useBuffers((buffers) => buffers[bufferKey(id, path)]);
  const [failure, setFailure] = useState<{ path: string; problem: Problem } | null>(null);
  const sync = () =>
    buffers.sync(id, path).then(
      () => setFailure(null),
      (error) => setFailure({ path, problem: problemOf(error) }),
    );
  // biome-ignore lint/correctness/useExhaustiveDependencies: each revision is a reason to look at the disk
  useEffect(() => void (active && sync()), [id, path, active, revision]);

  const [previewed, setPreviewed] = useRemembered(`${id}/previewed`, NONE);
  const jumping = useJump(({ to }) => to?.sessionId === id && to.path === path && to.line !== undefined);
  const text = buffer?.file.kind === 'text';
  const renders = text && RENDERED.includes(extensionOf(path));
  const preview = renders && previewed.includes(path);
  const setPreview = (on: boolean) =>
    setPreviewed([...previewed.filter((each) => each !== path), ...(on ? [path] : [])]);
  useEffect(() => void (jumping && preview && setPreview(false)));

  const dirty = isDirty(buffer);
  const save = () => dirty && buffers.save(id, path);
  const revert = () => buffers.revert(id, path);
  const commands = [
    { id: 'file.save', title: 'Save', icon: Save, keys: 'Mod+S', run: save },
    { id: 'file.revert', title: 'Revert to the saved text', icon: RotateCcw, disabled: !dirty, run: revert },
    {
      id: 'file.preview',
      title: 'Switch between Editor and Preview',
      icon: Eye,
      keys: 'Mod+Alt+V',
      disabled: !renders,
      run: () => setPreview(!preview),
    },
  ];
  useCommands(active ? commands.map((command) => ({ ...command, group: 'Files' })) : []);

  if (!buffer && failure?.path === path)
    return <ProblemState problem={failure.problem} actions={<Button onClick={sync}>Try again</Button>} />;
  return (
    <>
      <div className="toolbar file-bar">
        <span className="grow truncate muted small file-path">{readable(path)}</span>
        {renders && (
          <Segmented
            label="View"
            value={preview ? 'preview' : 'editor'}
            choices={MODES}
            onChange={(mode) => setPreview(mode === 'preview')}
          />
        )}
        {text && (
          <>
            <Button small variant="ghost" disabled={!dirty} onClick={revert}>
              Revert
            </Button>
            <Button
              small
              variant={dirty ? 'primary' : undefined}
              disabled={!dirty}
              onClick={() => attempt(save)}
            >
              Save
            </Button>
          </>
        )}
      </div>
      {buffer?.problem && (
        <ProblemNotice
          flush
          problem={buffer.problem}
          actions={
            buffer.problem.message.includes('cannot hold') && (
              <Button small onClick={() => buffers.save(id, path, { convertTo: 'utf-8' })}>
                Save as UTF-8
              </Button>
            )
          }
        />
      )}
      {buffer && <OtherUnsaved buffer={buffer} />}
      {buffer?.conflict && <Conflict buffer={buffer} disk={buffer.conflict} />}
      <Suspense fallback={<Empty title="Opening…" />}>
        {!buffer ? (
          <div className="pane" aria-busy />
        ) : !text ? (
          <Card buffer={buffer} />
        ) : preview ? (
          <Rendered buffer={buffer} />
        ) : (
          <Editor buffer={buffer} active={active} />
        )}
      </Suspense>
    </>
  );
}

/** For a file that has no text to edit. */
function Card({ buffer: { id, path, file } }: { buffer: Buffer }) {
  const close = <Button onClick={() => closeTab(id, { path })}>Close</Button>;
  if (file.kind === 'missing')
    return (
      <Empty icon={FileX} title="This file does not exist" text="It was deleted or moved." actions={close} />
    );
  if (file.kind === 'too-large') {
    const text = `The editor opens files of up to ${formatBytes(file.limit)}. Use \`less\` or \`tail\` in a terminal.`;
    return <Empty icon={FileWarning} title="This file is too large to open" text={text} actions={close} />;
  }
  if (file.kind !== 'binary') return null;
  if (isPicture(path)) return <Picture id={id} path={path} version={file.hash} size={file.size} />;
  return (
    <Empty
      icon={FileQuestion}
      title="This is a binary file"
      text={`Its ${formatBytes(file.size)} are not text.`}
      actions={
        <Button onClick={() => attempt(() => buffers.reopen(id, path, 'utf-8'))}>Open as text anyway</Button>
      }
    />
  );
}
