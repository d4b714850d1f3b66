import { MessageSquare, X } from 'lucide-react';
import { useRef, useState } from 'react';
import type { MAX_REFERENCE_CHARS } from '../../src-main/model/references.ts';
import { addToDraft, useDraft } from '../draft/draft.ts';
import { Button, IconButton } from '../ui/Button.tsx';
import { TextArea } from '../ui/form.tsx';
import type { Side } from './Diff.tsx';

const MAX_COMMENT_CHARS: typeof MAX_REFERENCE_CHARS = 20_000;

export interface CommentPlace {
  side: Side;
  line: number;
  code: string;
}

/**
 * What shows under a line of a file's diff: its comments in the draft, and the box for a new one.
 * The new one's text is kept here, so it survives the diff changing under it.
 */
export function useComments(id: string, path: string, writing: CommentPlace | null, done: () => void) {
  const [draft, setDraft] = useDraft(id);
  const [text, setText] = useState('');
  const opener = useRef<Element | null>(null);
  const comments = draft.references.flatMap((each) =>
    each.kind === 'comment' && each.path === path ? each : [],
  );

  function close(add: boolean) {
    if (add && writing && text.trim())
      addToDraft(id, { kind: 'comment', path, ...writing, comment: text.trim() });
    setText('');
    done();
    (opener.current as HTMLElement | null)?.focus();
  }

  return (side: Side, line: number) => (
    <>
      {comments.map(
        (each) =>
          each.side === side &&
          each.line === line && (
            <div key={draft.references.indexOf(each)} className="line-comment row">
              <MessageSquare aria-hidden />
              <p className="grow">{each.comment}</p>
              <span className="badge accent">In your message</span>
              <IconButton
                small
                icon={X}
                label="Remove comment"
                onClick={() =>
                  setDraft({ ...draft, references: draft.references.filter((other) => other !== each) })
                }
              />
            </div>
          ),
      )}
      {writing?.side === side && writing.line === line && (
        <div className="line-comment stack">
          <TextArea
            autoFocus
            aria-label="Comment"
            placeholder="What should change here?"
            maxLength={MAX_COMMENT_CHARS}
            value={text}
            onChange={setText}
            onFocus={({ relatedTarget }) =>
              relatedTarget?.matches('.diff-comment') && (opener.current = relatedTarget)
            }
            onKeyDown={(event) => {
              const add = event.key === 'Enter' && !event.shiftKey && !event.nativeEvent.isComposing;
              if (!add && event.key !== 'Escape') return;
              event.preventDefault();
              close(add);
            }}
          />
          <div className="row">
            <Button small variant="primary" disabled={!text.trim()} onClick={() => close(true)}>
              Add to message
            </Button>
            <Button small variant="ghost" onClick={() => close(false)}>
              Cancel
            </Button>
          </div>
        </div>
      )}
    </>
  );
}
