import { useEffect, useState } from 'react';
import { api, type Session } from '../api/client.ts';

/** What the workspace really has checked out, or `null` while that is not known. */
export function useHead({ id, state }: Session): string | null {
  const [known, setKnown] = useState<{ id: string; head: string | null }>();
  // biome-ignore lint/correctness/useExhaustiveDependencies: a start or a rewind may make the git folder anew
  useEffect(() => {
    const following = api.git.head.subscribe({ id }, { onData: (head) => setKnown({ id, head }) });
    return () => following.unsubscribe();
  }, [id, state]);
  return known?.id === id ? known.head : null;
}
