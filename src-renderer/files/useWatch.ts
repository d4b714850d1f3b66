import { useEffect, useState } from 'react';
import { api, queryClient, trpc } from '../api/client.ts';

const RETRY_MS = 1000;

/** Fetches again all that is shown of a workspace. */
export async function refresh(): Promise<void> {
  await Promise.all(
    [trpc.git.pathFilter(), trpc.files.list.pathFilter(), trpc.files.filter.pathFilter()].map((each) =>
      queryClient.invalidateQueries(each),
    ),
  );
}

/** While `active`, keeps the queries about a workspace current. Gives a number that grows with each change. */
export function useWatch(id: string, active: boolean): number {
  const [revision, setRevision] = useState(0);
  useEffect(() => {
    if (!active) return;
    const changed = () => setRevision((count) => count + 1);
    let retry: number | undefined;
    const again = () => (retry = window.setTimeout(() => (watch = subscribe()), RETRY_MS));
    const subscribe = () => api.files.watch.subscribe({ id }, { onData: changed, onError: again });
    let watch = subscribe();
    // Some filesystems, such as network shares, raise no event anywhere.
    const onReturn = () => {
      changed();
      void refresh();
    };
    addEventListener('focus', onReturn);
    return () => {
      watch.unsubscribe();
      clearTimeout(retry);
      removeEventListener('focus', onReturn);
    };
  }, [id, active]);
  return revision;
}
