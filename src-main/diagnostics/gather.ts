import { readFile } from 'node:fs/promises';
import { homedir, release } from 'node:os';
import path from 'node:path';
import packageJson from '../../package.json' with { type: 'json' };
import { messageOf } from '../common/errors.ts';
import type { Backend } from '../sandbox/backend.ts';
import type { AppSettings } from '../store/appSettings.ts';
import type { Home } from '../store/home.ts';
import type { SessionStore } from '../store/sessions.ts';
import { redact } from './redact.ts';

const LOG_LINES = 200;

interface Needs {
  home: Home;
  sessions: SessionStore;
  backend: Backend;
  appSettings: AppSettings;
}

/** For a bug report. It holds no file, chat, command, variable, key or link. */
export async function gatherDiagnostics({ home, sessions, backend, appSettings }: Needs): Promise<string> {
  const { publicAddress, ...settings } = appSettings.current;
  const report = {
    berth: packageJson.version,
    node: process.versions.node,
    electron: process.versions.electron ?? null,
    system: `${process.platform} ${release()} ${process.arch}`,
    podman: await backend.connect().then(({ details }) => details, messageOf),
    settings: { ...settings, tunnel: publicAddress !== '' },
    sessions: sessions.all().map(({ id, status, state, workspace, settings }) => ({
      id,
      status,
      state: state.kind === 'failed' ? `failed (${state.problem.code})` : state.kind,
      workspace: workspace.kind,
      network: settings.network,
    })),
  };
  const log = await readFile(path.join(home.data, 'berth.log'), 'utf8').catch(() => '');
  const secrets = sessions.all().flatMap(({ settings }) => Object.values(settings.env));
  return redact(
    `${JSON.stringify(report, null, 2)}\n\n${log.split('\n').slice(-LOG_LINES).join('\n')}`,
    secrets,
    homedir(),
  );
}
