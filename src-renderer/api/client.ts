import { QueryClient } from '@tanstack/react-query';
import type { TRPCClient } from '@trpc/client';
import type { inferRouterOutputs } from '@trpc/server';
import type { TRPCOptionsProxy } from '@trpc/tanstack-react-query';
import { createTRPCOptionsProxy } from '@trpc/tanstack-react-query';
import type { Api } from '../../src-main/api/router.ts';

export type Outputs = inferRouterOutputs<Api>;
export type Session = Outputs['sessions']['get'];

/** Answers stay good until Berth says that they are outdated. */
export const queryClient = new QueryClient({
  defaultOptions: {
    // The browser's idea of being offline has nothing to do with loopback.
    queries: { staleTime: Number.POSITIVE_INFINITY, retry: false, networkMode: 'always' },
    mutations: { networkMode: 'always' },
  },
});

export type ApiClient = TRPCClient<Api>;

/** For calls. */
export let api: ApiClient;
/** For `useQuery`. */
export let trpc: TRPCOptionsProxy<Api>;

/** Gives the window its client, before anything is drawn. Importing a module never connects or calls. */
export function provideApi(client: ApiClient): void {
  api = client;
  trpc = createTRPCOptionsProxy<Api>({ client, queryClient });
}
