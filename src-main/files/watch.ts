import { watch } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { z } from 'zod';
import { logged } from '../common/log.ts';
import { listIgnored } from '../git/status.ts';
import type { Handle } from '../sandbox/handle.ts';

/** However busy the workspace is, a window refetches no more often than this. */
const MIN_GAP_MS = 120;

/** `names`: files came or went, as opposed to only their contents changing. */
type OnChange = (change: { names: boolean }) => void;

/**
 * In a Podman machine, edits on the host raise no event inside, so the host watches too. It learns only
 * that something changed. On Linux both sides share a kernel, and a recursive watch costs one per file.
 */
export function watchOnHost(
  folder: string,
  onChange: OnChange,
  signal: AbortSignal,
  recursive = process.platform !== 'linux',
): void {
  try {
    watch(folder, { recursive, signal }, (event, name) => {
      if (/(^|[\\/])node_modules[\\/]|^\.git[\\/](objects|.*\.lock$)/.test(name ?? '')) return;
      onChange({ names: event === 'rename' });
    }).on('error', logged(`Watching ${folder}`));
  } catch (error) {
    logged(`Watching ${folder}`)(error);
  }
}

/** Yields once it watches, and then after each burst of changes. It does not keep the sandbox awake. */
export async function* watchWorkspace(handle: Handle, hostFolder: string, until?: AbortSignal) {
  const done = new AbortController();
  const signal = AbortSignal.any([done.signal, ...(until ? [until] : [])]);
  let pending: { names: boolean } | null = null;
  let failure: unknown;
  let wake = () => {};
  const onChange: OnChange = ({ names }) => {
    pending = { names: names || Boolean(pending?.names) };
    wake();
  };
  const follow = async () => {
    const ignored = (await listIgnored(handle)).filter((path) => path.endsWith('/'));
    watchOnHost(hostFolder, onChange, signal);
    const shape = z.object({ names: z.boolean() });
    for await (const change of handle.messages('files.watch', { ignored }, shape, {
      signal,
      background: true,
    }))
      onChange(change);
  };
  follow()
    .catch((error) => (failure = signal.aborted ? undefined : error))
    .finally(() => {
      done.abort();
      wake();
    });
  try {
    while (!signal.aborted) {
      if (!pending) await new Promise<void>((resolve) => (wake = resolve));
      const change = pending as { names: boolean } | null;
      pending = null;
      if (change) yield change;
      await delay(MIN_GAP_MS);
    }
    if (failure) throw failure;
  } finally {
    done.abort();
  }
}
