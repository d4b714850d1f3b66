import { z } from 'zod';
import { modelName, serverUrl } from './agentSettings.ts';
import { MAX_ATTACHMENTS, MAX_MESSAGE_CHARS, MAX_REFERENCES } from './chatLimits.ts';
import { referenceSchema } from './references.ts';

export const attachmentSchema = z.object({
  id: z.string(),
  name: z.string(),
  size: z.number(),
  /** Its media type, if it is a picture. */
  image: z.string().nullable(),
});
export type Attachment = z.infer<typeof attachmentSchema>;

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

export const messageSchema = z.object({
  messageId: z.string(),
  text: z.string(),
  references: z.array(referenceSchema),
  attachments: z.array(attachmentSchema),
  /** What Preview showed when it was sent. */
  page: z.object({ route: z.string(), width: z.number(), height: z.number() }).nullable(),
  options: turnOptionsSchema,
});
export type Message = z.infer<typeof messageSchema>;
