import type { openAgent } from '../agent/feature.ts';
import type { Session } from '../sessions/session.ts';
import type { Tools } from '../workbench.ts';

interface Checkpoint {
  id: string;
  label: string;
  createdAt: number;
  tree: string;
}

/** All that Ways works with. */
export type Parts = Tools &
  ReturnType<typeof openAgent> & {
    checkpoints: {
      take(id: string, label?: string): Promise<Checkpoint>;
      list(id: string): Checkpoint[];
      fork(
        id: string,
        options: { checkpoint?: string; name?: string; start?: boolean; hidden?: boolean },
      ): Promise<Session>;
      adopt(id: string, from: string, options: { confirmed?: boolean }): Promise<unknown>;
    };
  };
