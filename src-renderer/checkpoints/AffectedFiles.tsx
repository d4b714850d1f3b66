import './checkpoints.css';
import { useState } from 'react';
import type { Affected } from '../../src-main/checkpoints/inPlace.ts';
import { Button } from '../ui/Button.tsx';
import { count } from '../ui/format.ts';

const FILES_PER_PAGE = 1000;
const CHANGES = { changed: 'Changed', restored: 'Restored', deleted: 'Deleted' };

/** The files of the user's own folder that will change. `restored` is the word for one that is not there now. */
export function AffectedFiles({
  files,
  restored = CHANGES.restored,
}: {
  files: Affected[];
  restored?: string;
}) {
  const [shown, setShown] = useState(FILES_PER_PAGE);
  const yoursFirst = files.toSorted((a, b) => Number(b.yours ?? false) - Number(a.yours ?? false));
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
    <ul className="checkpoint-files" aria-label="Files that will change" tabIndex={0}>
      {yoursFirst.slice(0, shown).map(({ path, change, yours }) => (
        <li key={path} className="row" data-change={change}>
          <span className="grow truncate mono" title={path}>
            {path}
          </span>
          {yours && <span className="badge danger">Replaces your change</span>}
          <span className="small">{{ ...CHANGES, restored }[change]}</span>
        </li>
      ))}
      {files.length > shown && (
        <li>
          <Button small onClick={() => setShown(shown + FILES_PER_PAGE)}>
            Show more of the other {count(files.length - shown, 'file')}
          </Button>
        </li>
      )}
    </ul>
  );
}
