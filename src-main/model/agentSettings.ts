import { z } from 'zod';

export const MIN_CONTEXT_TOKENS = 2048;

export const URL_RULE =
  'The address of a model server looks like http://localhost:11434/v1, with no password in it.';

/** People paste a bare host, the base URL or the whole endpoint. All give the base URL. */
export const serverUrl = z
  .string()
  .max(2000)
  .transform((text, context) => {
    const url = URL.parse(text.includes('://') ? text.trim() : `http://${text.trim()}`);
    if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
      context.addIssue(URL_RULE);
      return z.NEVER;
    }
    return url.origin + (url.pathname.replace(/(\/chat\/completions)?\/*$/, '') || '/v1');
  });

export const modelName = z.string().trim().max(500);

export const keySchema = z
  .string()
  .trim()
  .regex(/^[!-~]{0,4096}$/, 'A key has only letters, digits and punctuation.');

const CONTEXT_RULE = `The context is a whole number of tokens, at least ${MIN_CONTEXT_TOKENS}.`;

const PATIENCE_RULE = 'The wait is from 1 to 86400 seconds.';

export const agentSettingsSchema = z.object({
  url: z.literal('').or(serverUrl),
  model: modelName,
  /** In tokens; `null` takes what the server says. */
  context: z.int(CONTEXT_RULE).min(MIN_CONTEXT_TOKENS, CONTEXT_RULE).nullable(),
  /** How long the server may stay silent. */
  patienceSeconds: z.number(PATIENCE_RULE).min(1, PATIENCE_RULE).max(86_400, PATIENCE_RULE),
  /** The agent of a session that has chosen none. */
  agent: z.string().max(100),
  agents: z
    .array(
      z.object({
        id: z.string().regex(/^[\w-]{1,100}$/),
        name: z.string().trim().min(1, 'An agent needs a name.').max(100),
        command: z.string().trim().min(1, 'An agent needs a command.').max(10_000),
        install: z.string().trim().max(10_000).default(''),
      }),
    )
    .max(50),
});

export type AgentSettings = z.infer<typeof agentSettingsSchema>;
