import { Check, Circle, X } from 'lucide-react';
import { useEffect, useState } from 'react';
import type { Problem } from '../../src-main/common/errors.ts';
import type { Approval } from '../../src-main/model/settings.ts';
import { api } from '../api/client.ts';
import { problemOf } from '../api/problem.ts';
import { Spinner } from '../ui/Button.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { Output } from '../ui/Output.tsx';
import { ProblemNotice } from '../ui/states.tsx';

const STAGES = ['Fetch images and dependencies', 'Start a session with no network'];
const SHOWN_CHARS = 8000;

interface Progress {
  stage: number;
  output: string;
  proved?: string[];
  problem?: Problem;
}

/** Runs Prepare for offline for as long as it is open. */
export function OfflineDialog({ folder, approval }: { folder: string; approval: Approval }) {
  const [tries, setTries] = useState(0);
  const [{ stage, output, proved, problem }, setProgress] = useState<Progress>({ stage: 0, output: '' });
  // biome-ignore lint/correctness/useExhaustiveDependencies: another try starts it anew
  useEffect(() => {
    setProgress({ stage: 0, output: '' });
    const following = api.projects.prepareOffline.subscribe(
      { folder, approval },
      {
        onData: (event) =>
          setProgress((before) => {
            if (event.kind === 'done') return { ...before, stage: STAGES.length, proved: event.proved };
            if (event.kind === 'stage') return { stage: Number(event.stage === 'prove'), output: '' };
            return { ...before, output: (before.output + event.text).slice(-SHOWN_CHARS) };
          }),
        onError: (error) => setProgress((before) => ({ ...before, problem: problemOf(error) })),
      },
    );
    return () => following.unsubscribe();
  }, [folder, approval, tries]);

  const retry = () => {
    setTries(tries + 1);
    return false;
  };
  const working = { label: 'Done', run() {}, disabled: true };
  return (
    <Dialog
      wide
      title={proved ? 'Ready for offline' : 'Preparing for offline'}
      description={
        proved
          ? 'New sessions of this project start with no network. The Storage page shows what is kept.'
          : folder
      }
      action={problem ? { label: 'Try again', run: retry } : proved ? undefined : working}
    >
      <ol className="offline-stages" aria-live="polite">
        {STAGES.map((label, index) => (
          <li
            key={label}
            className="row"
            data-state={index < stage ? 'done' : index > stage ? 'later' : problem ? 'failed' : 'now'}
          >
            {index < stage ? (
              <Check aria-hidden />
            ) : index > stage ? (
              <Circle aria-hidden />
            ) : problem ? (
              <X aria-hidden />
            ) : (
              <Spinner />
            )}
            {label}
          </li>
        ))}
        {proved?.map((line) => (
          <li key={line} className="muted offline-proof">
            {line}
          </li>
        ))}
      </ol>
      {problem ? <ProblemNotice problem={problem} /> : !proved && output && <Output text={output} />}
    </Dialog>
  );
}
