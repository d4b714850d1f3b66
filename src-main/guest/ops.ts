import { agentOps } from './agent.ts';
import { fileOps } from './files.ts';
import { fingerprintOps } from './fingerprints.ts';
import type { Op } from './op.ts';
import { portOps } from './ports.ts';
import { rebuildOps } from './rebuild.ts';
import { runOps } from './run.ts';
import { setupOps } from './setup.ts';
import { shareOps } from './share.ts';
import { stillOps } from './still.ts';
import { terminalOps } from './terminal.ts';

export const ops = {
  ...runOps,
  ...rebuildOps,
  ...stillOps,
  ...shareOps,
  ...agentOps,
  ...fileOps,
  ...fingerprintOps,
  ...portOps,
  ...setupOps,
  ...terminalOps,
} satisfies Record<string, Op>;

export type OpName = keyof typeof ops;
export type OpInput<Name extends OpName> = Parameters<(typeof ops)[Name]>[0];
