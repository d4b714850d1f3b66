import { type ReactNode, useEffect, useState } from 'react';
import type { Change } from '../../src-main/git/changes.ts';
import type { Outputs } from '../api/client.ts';
import type { Tint } from '../files/highlight.ts';
import { readable } from '../files/paths.ts';
import { Canvas } from '../files/pictures.tsx';
import { formatBytes } from '../ui/format.ts';
import { type CommentPlace, useComments } from './comments.tsx';
import { Diff, useDiff } from './Diff.tsx';
import type { Block } from './diffModel.ts';

type Content = Outputs['git']['diff'];

interface Props {
  id: string;
  change: Change;
  content: Content;
  split: boolean;
  hunkActions?(block: Block): ReactNode;
}

const MODES: Record<string, string> = {
  '100644': 'a plain file',
  '100755': 'an executable file',
  '120000': 'a symbolic link',
  '160000': 'a submodule',
};

/** What a change is beside its lines. */
function notesOn({ oldPath, before, after, note }: Change, content: Content): string[] {
  const notes = [note && `${note}.`, oldPath && `Renamed from ${readable(oldPath)}.`];
  if (before && after && before.mode !== after.mode)
    notes.push(`Changed from ${MODES[before.mode]} to ${MODES[after.mode]}.`);
  else if ((after ?? before)?.mode === '120000') notes.push('A symbolic link. Its text is where it points.');

  if (content.kind === 'submodule') {
    const [old, fresh] = [content.before?.slice(0, 7), content.after?.slice(0, 7)];
    notes.push(
      old && fresh && old !== fresh
        ? `This submodule moved from ${old} to ${fresh}.`
        : `A repository of its own, at ${fresh ?? old ?? 'no commit'}.`,
    );
  } else if (content.kind === 'too-large')
    notes.push(`Too large to compare: a version of it is over ${formatBytes(content.limit)}.`);
  else if (content.kind === 'binary')
    notes.push(
      `A binary file: ${[content.before, content.after].flatMap((side) => (side ? formatBytes(side.size) : [])).join(' → ')}.`,
    );
  else if (content.forms)
    notes.push(
      content.forms[0] === content.forms[1]
        ? 'Only line endings or unreadable bytes differ.'
        : `Was ${content.forms[0]}; is now ${content.forms[1]}.`,
    );
  else if (!content.before && !content.after && !(before && after)) notes.push('The file is empty.');
  return notes.flatMap((each) => each || []);
}

export function ChangeBody(props: Props) {
  const { change, content } = props;
  const notes = notesOn(change, content);
  const differs = content.kind === 'text' && (content.before ?? '') !== (content.after ?? '');
  const pictures =
    content.kind === 'binary' ? Object.entries({ Before: content.before, After: content.after }) : [];
  return (
    <>
      {(notes.length > 0 || !differs) && (
        <p className="diff-note">{notes.join(' ') || 'The text is the same.'}</p>
      )}
      <div className="row">
        {pictures.map(
          ([name, side]) =>
            side?.picture && <Canvas key={name} name={name} url={`data:image/png;base64,${side.picture}`} />,
        )}
      </div>
      {differs && <TextChange {...props} content={content} />}
    </>
  );
}

/** Colouring reads a whole file in one go, so a large one stays plain. */
const MAX_TINTED_CHARS = 150_000;

/** The diff shows at once, and gets its colours when the editor's languages have loaded. */
function useTints(path: string, before: string | null, after: string | null) {
  const [made, setMade] = useState<{
    before: string | null;
    after: string | null;
    old: Tint[][];
    new: Tint[][];
  }>();
  useEffect(() => {
    if (Math.max(before?.length ?? 0, after?.length ?? 0) > MAX_TINTED_CHARS) return;
    let wanted = true;
    void import('../files/highlight.ts').then(async ({ highlight }) => {
      const [old, fresh] = [await highlight(path, before ?? ''), await highlight(path, after ?? '')];
      if (wanted) setMade({ before, after, old, new: fresh });
    });
    return () => void (wanted = false);
  }, [path, before, after]);
  return made?.before === before && made?.after === after ? made : undefined;
}

function TextChange({
  id,
  change,
  content,
  split,
  hunkActions,
}: Props & { content: Extract<Content, { kind: 'text' }> }) {
  const diff = useDiff(content.before, content.after);
  const tints = useTints(change.path, content.before, content.after);
  const [writing, setWriting] = useState<CommentPlace | null>(null);
  const below = useComments(id, change.path, writing, () => setWriting(null));
  return (
    <Diff
      diff={diff}
      tints={tints}
      // With one side only, half of the width would be blank.
      split={split && content.before !== null && content.after !== null}
      hunkActions={hunkActions}
      onComment={(side, line, code) => setWriting({ side, line, code })}
      below={below}
    />
  );
}
