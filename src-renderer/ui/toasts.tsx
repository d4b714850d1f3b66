import { X } from 'lucide-react';
import { create } from 'zustand';
import type { Problem } from '../../src-main/common/errors.ts';
import { problemOf } from '../api/problem.ts';
import { Button, IconButton } from './Button.tsx';
import { Notice, ProblemNotice } from './states.tsx';

interface Toast {
  content: string | Problem;
  action?: { label: string; run(): unknown };
}

/** A success goes away by itself; a failure stays until it is dismissed. */
const SHOWN_MS = 4000;
const SHOWN_WITH_ACTION_MS = 12_000;
const MAX_TOASTS = 3;

const useToasts = create<{ toasts: (Toast & { key: number })[] }>(() => ({ toasts: [] }));
let nextKey = 0;

const dismiss = (key: number) =>
  useToasts.setState(({ toasts }) => ({ toasts: toasts.filter((each) => each.key !== key) }));

export function toast(content: Toast['content'], action?: Toast['action']): void {
  const key = nextKey++;
  useToasts.setState(({ toasts }) => ({ toasts: [...toasts, { key, content, action }].slice(-MAX_TOASTS) }));
  if (typeof content === 'string') setTimeout(() => dismiss(key), action ? SHOWN_WITH_ACTION_MS : SHOWN_MS);
}

/** Runs what a button asked for. A failure shows as a toast that offers to try again. */
export async function attempt(work: () => unknown): Promise<void> {
  try {
    await work();
  } catch (error) {
    const problem = problemOf(error);
    // The user has just seen the limit's own dialog, and backed out.
    if (problem.code !== 'sandbox-limit') toast(problem, { label: 'Try again', run: work });
  }
}

export const copyText = (text: string) =>
  attempt(async () => {
    await navigator.clipboard.writeText(text);
    toast('Copied');
  });

export function Toasts() {
  return (
    <div className="toasts stack">
      {useToasts(({ toasts }) => toasts).map(({ key, content, action }) => {
        const run = () => {
          dismiss(key);
          if (action) void attempt(action.run);
        };
        const actions = (
          <>
            {action && (
              <Button small onClick={run}>
                {action.label}
              </Button>
            )}
            <IconButton small icon={X} label="Dismiss" onClick={() => dismiss(key)} />
          </>
        );
        return typeof content === 'string' ? (
          <Notice key={key} actions={actions}>
            {content}
          </Notice>
        ) : (
          <ProblemNotice key={key} problem={content} actions={actions} />
        );
      })}
    </div>
  );
}
