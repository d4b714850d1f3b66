import { folderOf, nameOf, readable } from './paths.ts';

/** A file's name, then its folder, which is the first to be cut short. */
export function PathLabel({ path }: { path: string }) {
  return (
    <span className="truncate" title={readable(path)}>
      {readable(nameOf(path))}
      {folderOf(path) && <span className="muted small">&ensp;{readable(folderOf(path))}</span>}
    </span>
  );
}
