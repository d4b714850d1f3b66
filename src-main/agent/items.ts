import { z } from 'zod';
import type { Artifact } from '../artifacts/kinds.ts';
import type { LeftAlone } from '../checkpoints/apply.ts';
import type { Problem } from '../common/errors.ts';
import type { NetworkMode } from '../sessions/settings.ts';
import type { Attachment } from './attachments.ts';
import type { Memory } from './builtin/memory.ts';
import { MAX_ATTACHMENTS, MAX_MESSAGE_CHARS, MAX_REFERENCES } from './limits.ts';
import { type Reference, referenceSchema } from './references.ts';
import { modelName, serverUrl } from './settings.ts';

/** Who answers. What is left out comes from the session, then from Settings. */
export const choiceSchema = z.object({ agent: z.string().max(100).optional(), model: modelName.optional() });

export const turnOptionsSchema = choiceSchema.extend({
  url: serverUrl.optional(),
  /** Goes to the agent after the message. */
  instruction: z.string().max(MAX_MESSAGE_CHARS).optional(),
  /** Grants whatever the agent asks during this turn. */
  yes: z.boolean().optional(),
});

export const sendSchema = z.object({
  text: z
    .string()
    .max(
      MAX_MESSAGE_CHARS,
      `A message can have ${MAX_MESSAGE_CHARS} characters. Attach longer text as a file.`,
    ),
  references: z
    .array(referenceSchema)
    .max(MAX_REFERENCES, `A message can have ${MAX_REFERENCES} references.`)
    .default([]),
  attachments: z
    .array(z.string())
    .max(MAX_ATTACHMENTS, `A message can have ${MAX_ATTACHMENTS} attachments.`)
    .default([]),
  options: turnOptionsSchema.default({}),
});

export type Choice = z.infer<typeof choiceSchema>;
export type TurnOptions = z.infer<typeof turnOptionsSchema>;

export interface Message {
  messageId: string;
  text: string;
  references: Reference[];
  attachments: Attachment[];
  /** What Preview showed when it was sent. */
  page: { route: string; width: number; height: number } | null;
  options: TurnOptions;
}

export interface FileChange {
  path: string;
  before: string | null;
  after: string;
}

export interface ToolItem {
  kind: 'tool';
  /** ACP's kind of tool, such as `execute`. */
  action: string;
  title: string;
  status: 'pending' | 'asking' | 'running' | 'done' | 'failed' | 'denied' | 'stopped';
  output: string;
  diffs: FileChange[];
  /** What is being asked for, where the title may not say all of it. */
  input?: string;
}

export interface Undone extends LeftAlone {
  /** The services that had replaced files open. */
  restarted?: string[];
}

export interface EndItem {
  kind: 'end';
  outcome: 'done' | 'stopped' | 'failed';
  problem?: Problem;
  /** The agent got the message, so a retry carries on from there. */
  delivered: boolean;
  ms: number;
  /** Snapshots of the workspace. */
  before: string | null;
  after: string | null;
  /** `after` was taken only when the sandbox next started. */
  late?: boolean;
  files: number;
  /** What the user saved, moved or deleted during the turn: by path, a snapshot of what was last there. */
  saved?: Record<string, string>;
  undone?: Undone;
  /** Set when it is undone: the checkpoint before it, if installed packages are no longer as they were there. */
  rewindTo?: string;
}

export type Item =
  /** `checkpoint` is the one that was taken before its turn. */
  | ({ kind: 'user'; checkpoint?: string } & Message)
  | { kind: 'text'; text: string }
  | { kind: 'thought'; text: string }
  | ToolItem
  | { kind: 'plan'; entries: { text: string; status: 'pending' | 'in_progress' | 'completed' }[] }
  | { kind: 'notice'; text: string; detail?: string }
  | { kind: 'preview'; port: number }
  /** With `undoes` it marks a rewind, and names what the session was before. */
  | { kind: 'checkpoint'; checkpoint: string; text: string; undoes?: boolean }
  | ({ kind: 'artifact' } & Artifact)
  | EndItem
  /** What the built-in agent remembers. These two are never shown; a recap replaces all before it. */
  | { kind: 'memory'; memory: Memory }
  | { kind: 'recap'; memories: Memory[] };

export type Kind = Item['kind'];
export type Row = Item & { seq: number };
export type RowOf<K extends Kind> = Extract<Row, { kind: K }>;
export type ShownRow = RowOf<Exclude<Kind, 'memory' | 'recap'>>;

/** What a chat has beside its rows. */
export interface ChatState {
  /** A `held` message waits for the user, because the turn before it was stopped or failed. */
  queue: (Message & { held?: boolean })[];
  running: { startedAt: number; before: string | null; delivered: boolean } | null;
  /** For the end row of the turn that runs. */
  saved?: EndItem['saved'];
  /** "Allow for this session", which holds in the network mode that it was given in. */
  allowed: { network: NetworkMode; actions: string[] } | null;
  choice: Choice;
}
