import { z } from 'zod';
import { BerthError } from '../common/errors.ts';
import type { KeyStore } from '../store/keys.ts';
import type { PreferenceStore } from '../store/preferences.ts';
import { type AgentDefinition, BUILT_IN, OPENCODE } from './external/presets.ts';

export const MIN_CONTEXT_TOKENS = 2048;
const URL_RULE =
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

const DEFAULTS: AgentSettings = {
  url: '',
  model: '',
  context: null,
  // A large prompt on a laptop's processor takes minutes before the first word.
  patienceSeconds: 600,
  agent: BUILT_IN.id,
  agents: [],
};

export interface Server {
  url: string;
  key?: string;
  patienceSeconds: number;
}

export interface Model extends Server {
  model: string;
  context: number | null;
}

export const noModel = () =>
  new BerthError('failed', 'No model is set up.', {
    fix: 'Start Ollama, llama.cpp or LM Studio and choose a model in Settings, or set BERTH_MODEL_URL and BERTH_MODEL.',
  });

/** Which model and agents there are. */
export class Models {
  constructor(
    private readonly preferences: PreferenceStore,
    readonly keys: KeyStore,
  ) {}

  #saved(): Partial<AgentSettings> {
    return this.preferences.get('agent-settings') ?? {};
  }

  /** The environment wins over what was saved. */
  settings() {
    const { BERTH_MODEL_URL: url, BERTH_MODEL: model } = process.env;
    const parsed = url ? serverUrl.safeParse(url) : undefined;
    return {
      ...DEFAULTS,
      ...this.#saved(),
      ...(parsed && { url: parsed.data ?? '' }),
      ...(model && { model }),
      fromEnvironment: { url: Boolean(url), model: Boolean(model) },
      problem: parsed?.error ? `BERTH_MODEL_URL cannot be used. ${URL_RULE}` : null,
    };
  }

  save(change: Partial<AgentSettings>): void {
    this.preferences.set('agent-settings', { ...this.#saved(), ...change });
  }

  agents(): AgentDefinition[] {
    return [BUILT_IN, OPENCODE, ...this.settings().agents];
  }

  agent(id = this.settings().agent): AgentDefinition {
    const found = this.agents().find((each) => each.id === id || each.name === id);
    if (found) return found;
    throw new BerthError('not-found', `There is no agent "${id}".`, {
      fix: 'Choose another, or add it in Settings.',
    });
  }

  server(url: string): Server {
    return { url, key: this.keys.get(url), patienceSeconds: this.settings().patienceSeconds };
  }

  model(wanted: { url?: string; model?: string } = {}): Model | null {
    const settings = this.settings();
    const [url, model] = [wanted.url || settings.url, wanted.model || settings.model];
    if (!url && settings.problem) throw new BerthError('invalid', settings.problem);
    return url && model ? { ...this.server(url), model, context: settings.context } : null;
  }
}
