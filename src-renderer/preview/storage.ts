import { QueryObserver } from '@tanstack/react-query';
import { queryClient, trpc } from '../api/client.ts';
import { desktop } from '../api/launch.ts';

// The desktop app keeps each session's cookies and storage, and hears only from here that a session is gone.
if (desktop) {
  let told: string | undefined;
  new QueryObserver(queryClient, trpc.sessions.list.queryOptions()).subscribe(({ data }) => {
    const slugs = data?.map(({ slug }) => slug);
    if (!slugs || slugs.join() === told) return;
    told = slugs.join();
    // What cannot be removed now is tried again at the next start.
    desktop?.keepStorageOf(slugs).catch(() => {});
  });
}
