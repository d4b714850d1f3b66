import { router } from '../trpc.ts';

export const waysRouter = router({});
