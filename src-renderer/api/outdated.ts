import type { Outdated } from '../../src-main/api/outdated.ts';
import type { ApiClient } from './client.ts';
import { queryClient } from './client.ts';

const refetching = new Map<string, { again: boolean }>();

/** One fetch at a time per change, and one more if it came again meanwhile, so the last answer is current. */
async function refetch(change: Outdated): Promise<void> {
  const key = `${change.path} ${change.sessionId}`;
  const running = refetching.get(key);
  if (running) return void (running.again = true);
  const state = { again: true };
  refetching.set(key, state);
  const filters = {
    queryKey: [change.path.split('.')],
    predicate: ({ queryKey }: { queryKey: readonly unknown[] }) => {
      const id = (queryKey[1] as { input?: { id?: string } } | undefined)?.input?.id;
      return !id || !change.sessionId || id === change.sessionId;
    },
  };
  while (state.again) {
    // A fetch that is under way may have been answered before the change.
    state.again = queryClient.isFetching(filters) > 0;
    await queryClient.invalidateQueries(filters, { cancelRefetch: false });
  }
  refetching.delete(key);
}

const listeners = new Set<(change: Outdated) => void>();

/** For state that is not a query. Gives the function that stops listening. */
export function onOutdated(listener: (change: Outdated) => void): () => void {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/** Keeps every query current from now on. */
export function followOutdated(client: ApiClient): void {
  let subscribedBefore = false;
  client.outdated.subscribe(undefined, {
    onStarted() {
      if (subscribedBefore) void queryClient.invalidateQueries();
      subscribedBefore = true;
    },
    onData(changes) {
      for (const change of changes) {
        void refetch(change);
        for (const listener of listeners) listener(change);
      }
    },
  });
}
