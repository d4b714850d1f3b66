import type { ReactNode } from 'react';
import type { Outputs } from '../api/client.ts';
import { PathLabel } from '../files/PathLabel.tsx';
import { readable } from '../files/paths.ts';
import { Checkbox } from '../ui/form.tsx';
import { count } from '../ui/format.ts';
import { Notice } from '../ui/states.tsx';
import { KindMark } from './status.tsx';

export type Plan = Outputs['git']['planLanding'];

/** `berth land --dry-run` lists them all. */
const MAX_ROWS = 500;

interface Row {
  path: string;
  why?: string;
  end?: ReactNode;
}

function Rows({ label, rows }: { label: string; rows: Row[] }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
    <ul className="landing-rows" aria-label={label} tabIndex={0}>
      {rows.slice(0, MAX_ROWS).map(({ path, why, end }) => (
        <li key={path + why} className="row">
          <div className="grow">
            <div className="row">
              <PathLabel path={path.replace(/\/$/, '')} />
            </div>
            {why && <div className="muted small">{readable(why)}</div>}
          </div>
          {end}
        </li>
      ))}
      {rows.length > MAX_ROWS && <li className="muted">and {count(rows.length - MAX_ROWS, 'more file')}</li>}
    </ul>
  );
}

function Group({ title, rows }: { title: string; rows: Row[] }) {
  if (rows.length === 0) return null;
  return (
    <section className="landing-group">
      <h3 className="row">
        {title} <span className="badge">{rows.length}</span>
      </h3>
      <Rows label={title} rows={rows} />
    </section>
  );
}

function Warning({ text, rows, children }: { text: string; rows: Row[]; children?: ReactNode }) {
  if (rows.length === 0) return null;
  return (
    <Notice tone="warning">
      {text}
      <Rows label={text} rows={rows} />
      {children}
    </Notice>
  );
}

const plain = (paths: string[], why?: string): Row[] => paths.map((path) => ({ path, why }));

export const takenBackBy = (plan: Plan, branch: string | null) =>
  branch === null
    ? plan.apply.takenBack
    : Object.hasOwn(plan.takenBack, branch)
      ? plan.takenBack[branch]
      : undefined;

interface Props {
  plan: Plan;
  /** `null` is the working tree. */
  branch: string | null;
  include: string[];
  onInclude(paths: string[]): void;
  replace: boolean;
  onReplace(agreed: boolean): void;
}

/** What will land, and what stays out. */
export function LandingList({ plan, branch, include, onInclude, replace, onReplace }: Props) {
  const choice = (path: string) => (
    <Checkbox
      checked={include.includes(path)}
      onChange={(on) => onInclude(on ? [...include, path] : include.filter((each) => each !== path))}
    >
      <span className="small">Land anyway</span>
    </Checkbox>
  );
  const withChoice = ({ canInclude, ...row }: Plan['leftOut'][number]): Row => ({
    ...row,
    end: canInclude && choice(row.path),
  });
  const takenBack = takenBackBy(plan, branch);
  const { conflicts = [], replaced = [], edited = [], sparse = [] } = branch === null ? plan.apply : {};
  return (
    <>
      <Warning text="These files cannot land as they are." rows={plan.blocked.map(withChoice)} />
      <Warning text="Your own changes conflict with the session's in these files." rows={plain(conflicts)} />
      <Warning
        text="This takes back what was landed before in these files."
        rows={plain(takenBack?.files ?? [])}
      >
        {takenBack?.diverged && (
          <Checkbox checked={replace} onChange={onReplace}>
            The session has left those commits. Take them back.
          </Checkbox>
        )}
      </Warning>
      <Warning
        text="This replaces lines that you have not committed. Berth keeps a copy."
        rows={plain(replaced)}
      />
      <Warning
        text="Outside the sandbox, these changed files may run by themselves. Read them first."
        rows={plan.autoRuns}
      />
      <Group
        title="Lands"
        rows={plan.files.map(({ path, kind }) => ({ path, end: <KindMark kind={kind} /> }))}
      />
      {branch !== null && !plan.empty && (
        <Group title="Your earlier changes, as a separate commit" rows={plain(plan.carried)} />
      )}
      <Group title="As the session has them" rows={include.map((path) => ({ path, end: choice(path) }))} />
      <Group
        title="Stays out"
        rows={[
          ...plain(plan.unsaved, 'its unsaved edits in the editor'),
          ...plain(edited, 'lines that you edited after they were applied'),
          ...plain(sparse, 'deleted outside your sparse checkout'),
          ...plan.leftOut.map(withChoice),
        ]}
      />
    </>
  );
}
