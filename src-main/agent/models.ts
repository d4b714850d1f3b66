import { BerthError } from '../common/errors.ts';
import type { AgentSettings } from '../model/agentSettings.ts';
import { serverUrl, URL_RULE } from '../model/agentSettings.ts';
import { MAX_ATTACHMENT_BYTES, MAX_ATTACHMENTS } from '../model/chatLimits.ts';
import type { Events } from '../model/events.ts';
import { FORMATS } from '../store/formats.ts';
import type { KeyStore } from '../store/keys.ts';
import type { PreferenceStore } from '../store/preferences.ts';
import { type AgentDefinition, BUILT_IN, OPENCODE } from './external/presets.ts';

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
    private readonly keys: KeyStore,
    private readonly events: Events,
  ) {}

  #saved(): Partial<AgentSettings> {
    return this.preferences.read('agent-settings', FORMATS.agentSettings) ?? {};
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
    this.preferences.write('agent-settings', FORMATS.agentSettings, { ...this.#saved(), ...change });
    this.events.emit('modelsChanged');
  }

  async setKey(url: string, key: string): Promise<void> {
    await this.keys.set(url, key);
    this.events.emit('modelsChanged');
  }

  /** All that Settings shows. It holds no key. */
  describe() {
    const settings = this.settings();
    return {
      ...settings,
      hasKey: settings.url !== '' && this.keys.origins().includes(new URL(settings.url).origin),
      keysInVault: this.keys.inVault,
      attachments: { maxBytes: MAX_ATTACHMENT_BYTES, max: MAX_ATTACHMENTS },
      choices: this.agents().map(({ id, name, install, needsModel = false }) => ({
        id,
        name,
        install,
        needsModel,
      })),
    };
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
