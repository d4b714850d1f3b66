import type { Settings } from '../model/settings.ts';
import { KIT, TOOLS, WAITS_VARIABLE } from '../protocol/layout.ts';

const CA_VARIABLES = [
  'NODE_EXTRA_CA_CERTS',
  'SSL_CERT_FILE',
  'CURL_CA_BUNDLE',
  'GIT_SSL_CAINFO',
  'PIP_CERT',
  'REQUESTS_CA_BUNDLE',
  'CARGO_HTTP_CAINFO',
];

/** What every process in a sandbox gets, before the session's own variables. */
const BASE_VARIABLES: Record<string, string> = {
  ...Object.fromEntries(CA_VARIABLES.map((name) => [name, `${KIT}/ca.pem`])),
  // In place, the files may belong to another user than the sandbox's.
  GIT_CONFIG_COUNT: '1',
  GIT_CONFIG_KEY_0: 'safe.directory',
  GIT_CONFIG_VALUE_0: '*',
  npm_config_update_notifier: 'false',
};

/** Keeps package managers out of the workspace, and from wanting the network for their own sake. */
const TOOL_VARIABLES = {
  BERTH_TOOLS: TOOLS,
  pnpm_config_store_dir: `${TOOLS}/pnpm/store`,
  pnpm_config_verify_deps_before_run: 'false',
  COREPACK_ENABLE_DOWNLOAD_PROMPT: '0',
  UV_LINK_MODE: 'copy',
  POETRY_VIRTUALENVS_IN_PROJECT: 'true',
  PIPENV_VENV_IN_PROJECT: '1',
  PIP_DISABLE_PIP_VERSION_CHECK: '1',
};

/** The environment variables of a session's processes. */
export function sessionVariables(
  { env, services }: Settings,
  ofBackend: Record<string, string> = {},
): Record<string, string> {
  const waits = Object.entries(services).flatMap(([name, { waitFor }]) => (waitFor ? [[name, waitFor]] : []));
  return {
    ...BASE_VARIABLES,
    ...TOOL_VARIABLES,
    ...ofBackend,
    ...env,
    ...(waits.length > 0 && { [WAITS_VARIABLE]: JSON.stringify(Object.fromEntries(waits)) }),
  };
}
