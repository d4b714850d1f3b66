import { setTimeout as delay } from 'node:timers/promises';
import { Wakeups } from '../common/wakeups.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { listIgnoredInside } from '../sandbox/workspaceGit.ts';

/** However busy the workspace is, a window refetches no more often than this. */
const MIN_GAP_MS = 120;

/**
 * Yields once it watches, and then after each burst of changes: whether files came or went, as opposed to only
 * their contents changing. It does not keep the sandbox awake.
 */
export async function* watchWorkspace({ handle, backend, session }: Sandbox, until?: AbortSignal) {
  const done = new AbortController();
  const signal = AbortSignal.any([done.signal, ...(until ? [until] : [])]);
  const wakeups = new Wakeups(signal);
  let names = false;
  let failure: unknown;
  const onChange = (change: { names: boolean }) => {
    names ||= change.names;
    wakeups.wake();
  };
  const follow = async () => {
    const ignored = (await listIgnoredInside(handle)).filter((path) => path.endsWith('/'));
    backend.workspaces.watch(session, onChange, signal);
    for await (const change of handle.messages('files.watch', { ignored }, { signal, background: true }))
      onChange(change);
  };
  follow()
    .catch((error) => (failure = signal.aborted ? undefined : error))
    .finally(() => done.abort());
  try {
    for (await wakeups.next(); !signal.aborted; await wakeups.next()) {
      const change = { names };
      names = false;
      yield change;
      await delay(MIN_GAP_MS);
    }
    if (failure) throw failure;
  } finally {
    done.abort();
  }
}
