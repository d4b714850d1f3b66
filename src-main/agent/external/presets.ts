/** The model as an agent in the sandbox reaches it. */
export interface RelayedModel {
  url: string;
  model: string;
  context: number;
}

export interface AgentDefinition {
  id: string;
  name: string;
  /** Run by `sh -c` in the sandbox; it speaks ACP on its standard input and output. */
  command: string;
  /** Added to a session's setup on request. */
  install: string;
  /** It has no other model than the one in Berth's settings. */
  needsModel?: boolean;
  env?(model: RelayedModel): Record<string, string>;
}

export const BUILT_IN: AgentDefinition = {
  id: 'berth',
  name: 'Berth',
  command: '',
  install: '',
  needsModel: true,
};

/** Stands where an agent insists on a key. The real one is added on the host. */
export const PLACEHOLDER_KEY = 'added-by-berth';

const MAX_REPLY_TOKENS = 16_384;

export const OPENCODE: AgentDefinition = {
  id: 'opencode',
  name: 'OpenCode',
  command: 'opencode acp',
  install: 'npm install --global --allow-scripts=@opencode/cli @opencode/cli@2.2.5',
  needsModel: true,
  env: ({ url, model, context }) => ({
    OPENCODE_DISABLE_AUTOUPDATE: '1',
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_DISABLE_FREE_MODELS: '1',
    OPENCODE_CONFIG_CONTENT: JSON.stringify({
      model: `berth/${model}`,
      // It always asks, and Berth answers by the session's own rule.
      permissions: [{ action: 'shell', resource: '*', effect: 'ask' }],
      providers: {
        berth: {
          package: '@opencode/ai/providers/openai-compatible',
          settings: { baseURL: url, apiKey: PLACEHOLDER_KEY },
          models: {
            [model]: { limit: { context, output: Math.min(MAX_REPLY_TOKENS, Math.floor(context / 4)) } },
          },
        },
      },
    }),
  }),
};

/** A setup command that installs the agent first, so that the project's own `cd` or `exit` cannot skip it. */
export const setupWith = (setup: string, { install }: AgentDefinition): string =>
  setup.includes(install)
    ? setup
    : `(${install}${/[#\n]/.test(install) ? '\n' : ''}) || exit\n${setup}`.trim();
