import type { openAgent } from '../agent/feature.ts';
import type { Tools } from '../workbench.ts';

/** All that Ways works with. */
export type Parts = Tools & ReturnType<typeof openAgent>;
