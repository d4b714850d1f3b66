import { useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { api, type Outputs, problemOf, type Session } from '../api/client.ts';
import { readable } from '../files/paths.ts';
import { Button, Spinner } from '../ui/Button.tsx';
import { Dialog, openDialog } from '../ui/Dialog.tsx';
import { Field, Input, Segmented } from '../ui/form.tsx';
import { count } from '../ui/format.ts';
import { Notice, ProblemNotice } from '../ui/states.tsx';
import { toast } from '../ui/toasts.tsx';
import { openGithub, useRemote } from './toolbar.ts';
import './git.css';

type Way = 'branch' | 'apply' | 'push';

const LABELS: Record<Way, string> = {
  branch: 'Land as a branch',
  apply: 'Apply to my files',
  push: 'Land and push',
};

/** It works while the sandbox is down too. */
export const openLandDialog = (session: Session, way: Way = 'branch') =>
  openDialog(<LandDialog session={session} first={way} />);

function LandDialog({ session: { id, projectName, branch: own }, first }: { session: Session; first: Way }) {
  const [way, setWay] = useState(first);
  const [branch, setBranch] = useState(own ?? '');
  const remote = useRemote(id);
  // What is on screen is what gets landed, so it must never change unnoticed.
  const planned = useQuery({
    queryKey: ['landing', id],
    queryFn: () => api.git.planLanding.mutate({ id }),
    gcTime: 0,
    refetchOnWindowFocus: false,
  });
  const plan = planned.isFetching ? undefined : planned.data;

  async function run() {
    const how = way === 'apply' ? 'apply' : 'branch';
    const landed = await api.git.land
      .mutate({ id, how, branch: how === 'branch' ? branch.trim() : undefined, expect: plan?.tip })
      .catch((error) => {
        if (problemOf(error).code === 'stale') void planned.refetch();
        throw error;
      });
    if (way === 'branch') return toast(`Landed as ${landed.branch} in ${projectName}`);
    if (way === 'apply')
      return toast(
        `Changed ${count(landed.written, 'file')} in ${projectName}.${landed.keptAt ? ` Your earlier uncommitted version is kept at ${landed.keptAt}.` : ''}`,
      );
    await api.git.push.mutate({ id, branch: landed.branch });
    toast(
      `Pushed ${landed.branch} to ${remote?.name}`,
      remote?.github ? { label: 'Open on GitHub', run: () => openGithub(id) } : undefined,
    );
  }

  const hint = {
    branch: 'Your files and the branch that you have checked out stay as they are.',
    apply:
      'The changes are merged into your files, uncommitted. If any conflict with your own, nothing changes.',
    push: `The branch is made in your repository, then pushed to ${remote?.name} from your computer, with your own credentials.`,
  }[way];
  return (
    <Dialog
      title={`Land in ${projectName}`}
      description={plan && !plan.empty && summary(plan)}
      action={{ label: LABELS[way], disabled: !plan || plan.empty, run }}
    >
      <div className="field">
        <Segmented<Way>
          label="How to land"
          value={way}
          onChange={setWay}
          choices={[
            { value: 'branch', label: 'Branch' },
            { value: 'apply', label: 'Working tree' },
            ...(remote ? [{ value: 'push' as const, label: 'Push' }] : []),
          ]}
        />
        <p className="field-hint">{hint}</p>
      </div>
      {way !== 'apply' && (
        <Field label="Branch name">
          <Input mono value={branch} onChange={setBranch} />
        </Field>
      )}
      {planned.isFetching ? (
        <p className="row muted" role="status">
          <Spinner /> Looking over the work…
        </p>
      ) : (
        planned.error && (
          <ProblemNotice
            problem={problemOf(planned.error)}
            actions={
              <Button small onClick={() => planned.refetch()}>
                Try again
              </Button>
            }
          />
        )
      )}
      {plan?.empty && <Notice>The session has no work to land yet.</Notice>}
      {plan && plan.autoRuns.length > 0 && (
        <Notice tone="warning">
          Outside the sandbox, these changed files may run by themselves. Read them first.
          <ul className="auto-runs">
            {plan.autoRuns.map(({ path, why }) => (
              <li key={path}>
                <code>{readable(path)}</code> <span className="muted small">{readable(why)}</span>
              </li>
            ))}
          </ul>
        </Notice>
      )}
      {plan?.unsaved.map((name) => (
        <Notice key={name} tone="warning">
          <code>{readable(name)}</code> has unsaved edits in the editor, which are left out.
        </Notice>
      ))}
      {plan?.leftOut.map((name) => (
        <Notice key={name} tone="warning">
          <code>{readable(name)}</code> is a git repository of its own, so its files are left out.
        </Notice>
      ))}
    </Dialog>
  );
}

function summary({ files, commits, uncommitted }: Outputs['git']['planLanding']): string {
  const parts = [commits > 0 && count(commits, 'commit'), uncommitted && 'uncommitted work'].filter(Boolean);
  return `${count(files, 'changed file')}${parts.length > 0 ? `, from ${parts.join(' and ')}` : ''}.`;
}
