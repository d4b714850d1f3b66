import type { PlanEntry, ToolCallContent, ToolKind } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import type { Artifacts } from '../../../artifacts/artifacts.ts';
import type { Attachments } from '../../../chat/attachments.ts';
import type { Listening } from '../../../preview/listening.ts';
import type { Pages } from '../../../preview/pages.ts';
import type { Handle } from '../../../sandbox/handle.ts';
import type { Logs } from '../../../services/logs.ts';
import type { Services } from '../../../services/services.ts';
import { parseJson } from '../../model/http.ts';
import type { TurnRecords } from '../../turnRecords.ts';
import type { Picture } from '../memory.ts';

/** All that the tools reach. */
export interface ToolNeeds {
  id: string;
  handle: Handle;
  /** The project as it runs. */
  app: { services: Services; logs: Logs; pages: Pages; listening: Listening };
  records: Pick<TurnRecords, 'agentWrites'>;
  artifacts: Artifacts;
  attachments: Attachments;
  /** The SHA-256 of each file as the agent last read or wrote it. */
  seen: Map<string, string>;
}

export interface ToolContext extends ToolNeeds {
  signal: AbortSignal;
  /** How much of a result the model has room for. */
  maxChars: number;
  /** Shows output so far. */
  progress(text: string): void;
  plan(entries: PlanEntry[]): Promise<void>;
}

export interface Outcome {
  /** For the model. */
  text: string;
  failed?: boolean;
  /** For the card, where that is not just the text. */
  shown?: ToolCallContent;
  picture?: Picture;
}

export interface Tool<Input = unknown> {
  description: string;
  /** Those of kind `execute` need permission. */
  kind: ToolKind;
  input: z.ZodType<Input>;
  title(input: Input): string;
  run(input: Input, context: ToolContext): Promise<Outcome>;
}

export const tool = <Input>(definition: Tool<Input>): Tool => definition;

/** Small models write numbers, switches and lists as strings, and `null` for what they leave out. */
export const loose = <Schema extends z.ZodType>(schema: Schema) =>
  z.preprocess(
    (value) =>
      typeof value === 'string' ? (parseJson(value) ?? parseJson(value.toLowerCase()) ?? value) : value,
    schema,
  );

export const textContent = (text: string): ToolCallContent => ({
  type: 'content',
  content: { type: 'text', text },
});
