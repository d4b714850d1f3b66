import { useDeferredValue } from 'react';
import type { Opened } from '../../src-main/files/editor.ts';
import { keepBoth } from '../files/actions.tsx';
import { type Buffer, textOf } from '../files/buffers.ts';
import { buffers } from '../files/windowBuffers.ts';
import { Diff, useDiff } from '../git/Diff.tsx';
import { Button } from '../ui/Button.tsx';
import { Notice } from '../ui/states.tsx';

/** The file changed under unsaved edits. Both versions stay until the user chooses. */
export function Conflict({ buffer: { id, path, text }, disk }: { buffer: Buffer; disk: Opened }) {
  const diff = useDiff(textOf(disk), useDeferredValue(text));
  const gone = disk.kind === 'missing';
  return (
    <section className="conflict" aria-label="Conflict">
      <Notice flush tone="warning">
        This file {gone ? 'was deleted' : 'changed'} on disk while you were editing it. Your edits are not
        saved.
        <div className="row conflict-actions">
          {(gone || disk.kind === 'text') && (
            <Button small onClick={() => buffers.save(id, path, { over: disk })}>
              {gone ? 'Restore with mine' : 'Overwrite with mine'}
            </Button>
          )}
          <Button small onClick={() => buffers.revert(id, path)}>
            {gone ? 'Drop mine' : 'Use the disk’s'}
          </Button>
          {!gone && (
            <Button small onClick={() => keepBoth(id, path)}>
              Keep both…
            </Button>
          )}
        </div>
      </Notice>
      {disk.kind === 'text' && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
        <div className="conflict-diff" tabIndex={0}>
          <div className="diff-pair small muted">
            <span>On disk</span>
            <span>Yours</span>
          </div>
          <Diff diff={diff} split />
        </div>
      )}
    </section>
  );
}
