import { router } from '../trpc.ts';

export const gitRouter = router({});
