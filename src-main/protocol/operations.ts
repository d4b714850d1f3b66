import type { z } from 'zod';
import { FILE_OPERATIONS } from './operations/files.ts';
import { NETWORK_OPERATIONS } from './operations/network.ts';
import { PROCESS_OPERATIONS } from './operations/processes.ts';
import { SETUP_OPERATIONS } from './operations/setup.ts';
import { SNAPSHOT_OPERATIONS } from './operations/snapshots.ts';

/** All that the host can ask of a guest. The host checks both directions; the guest takes only the types. */
export const OPERATIONS = {
  ...FILE_OPERATIONS,
  ...NETWORK_OPERATIONS,
  ...PROCESS_OPERATIONS,
  ...SETUP_OPERATIONS,
  ...SNAPSHOT_OPERATIONS,
};

type Table = typeof OPERATIONS;

export type OperationName = keyof Table;
export type OperationInput<Name extends OperationName> = z.output<Table[Name]['input']>;
export type OperationResult<Name extends OperationName> = z.output<Table[Name]['result']>;
export type OperationMessage<Name extends OperationName> = z.output<Table[Name]['message']>;
