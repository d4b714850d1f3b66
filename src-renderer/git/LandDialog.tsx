import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { api, type Session } from '../api/client.ts';
import { problemOf } from '../api/problem.ts';
import { Button, Spinner } from '../ui/Button.tsx';
import { Dialog, openDialog } from '../ui/Dialog.tsx';
import { Field, Input, Segmented } from '../ui/form.tsx';
import { count } from '../ui/format.ts';
import { Notice, ProblemNotice } from '../ui/states.tsx';
import { toast } from '../ui/toasts.tsx';
import { LandingList, type Plan, takenBackBy } from './LandingList.tsx';
import { openGithub, useRemote } from './toolbar.ts';
import './git.css';

type LandingMethod = 'branch' | 'apply' | 'push';

const LABELS: Record<LandingMethod, string> = {
  branch: 'Land as a branch',
  apply: 'Apply to my files',
  push: 'Land and push',
};

/** It works while the sandbox is down too. */
export const openLandDialog = (session: Session, method: LandingMethod = 'branch') =>
  openDialog(<LandDialog session={session} first={method} />);

function LandDialog({
  session: { id, projectName, branch: own },
  first,
}: {
  session: Session;
  first: LandingMethod;
}) {
  const [method, setMethod] = useState(first);
  const [branch, setBranch] = useState(own ?? '');
  const [include, setInclude] = useState<string[]>([]);
  const [agreedTo, setAgreedTo] = useState('');
  const remote = useRemote(id);
  // What is on screen is what gets landed, so it must never change unnoticed.
  const planned = useQuery({
    queryKey: ['landing', id, include],
    queryFn: () => api.git.planLanding.mutate({ id, include }),
    placeholderData: keepPreviousData,
    gcTime: 0,
    refetchOnWindowFocus: false,
  });
  const plan = planned.error ? undefined : planned.data;
  const target = method === 'apply' ? null : branch.trim();
  // Agreeing holds for the list that was shown, and for no other.
  const shown = JSON.stringify([plan?.stamp, target]);
  const replace = agreedTo === shown;
  const held =
    !plan ||
    plan.empty ||
    plan.blocked.length > 0 ||
    (target === null && plan.apply.conflicts.length > 0) ||
    (takenBackBy(plan, target)?.diverged && !replace);

  async function run() {
    const how = method === 'apply' ? 'apply' : 'branch';
    const landed = await api.git.land
      .mutate({ id, how, branch: target ?? undefined, expect: plan?.stamp, include, replace })
      .catch((error) => {
        if (problemOf(error).code === 'stale') void planned.refetch();
        throw error;
      });
    if (method === 'branch') return toast(`Landed as ${landed.branch} in ${projectName}`);
    if (method === 'apply')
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
  }[method];
  return (
    <Dialog
      title={`Land in ${projectName}`}
      description={plan && !plan.empty && summary(plan)}
      action={{ label: LABELS[method], disabled: planned.isFetching || held, run }}
    >
      <div className="field">
        <Segmented<LandingMethod>
          label="How to land"
          value={method}
          onChange={setMethod}
          choices={[
            { value: 'branch', label: 'Branch' },
            { value: 'apply', label: 'Working tree' },
            ...(remote ? [{ value: 'push' as const, label: 'Push' }] : []),
          ]}
        />
        <p className="field-hint">{hint}</p>
      </div>
      {method !== 'apply' && (
        <Field label="Branch name">
          <Input mono value={branch} onChange={setBranch} />
        </Field>
      )}
      {planned.isFetching && !plan ? (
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
      {plan && (
        <LandingList
          {...{ plan, include, replace }}
          branch={target}
          onInclude={setInclude}
          onReplace={(agreed) => setAgreedTo(agreed ? shown : '')}
        />
      )}
    </Dialog>
  );
}

function summary({ files, commits, uncommitted, checkedOut, branch }: Plan): string {
  const parts = [
    commits.length > 0 && count(commits.length, 'commit'),
    uncommitted && 'uncommitted work',
  ].filter(Boolean);
  const where = checkedOut === branch ? '' : ` The session is on ${checkedOut ?? 'a detached HEAD'}.`;
  return `${count(files.length, 'changed file')}${parts.length > 0 ? `, from ${parts.join(' and ')}` : ''}.${where}`;
}
