import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { findRunning, quitRunning, requestBytes } from '../api/client.ts';
import { WINDOW_SHOWN } from '../common/handover.ts';
import { distFile } from '../common/installation.ts';
import { OutputTail } from '../common/outputTail.ts';
import { browserCommand } from '../common/platform.ts';
import { runProgram } from '../common/process.ts';
import { type Address, originOf } from '../store/address.ts';
import { openHome } from '../store/home.ts';
import { note } from './output.ts';

/** The `electron` package downloads its binary on first use. */
const DOWNLOAD_TIMEOUT_MS = 5 * 60_000;

async function findElectron(): Promise<string | null> {
  if (process.env.BERTH_ELECTRON) return process.env.BERTH_ELECTRON;
  const ownPackage = distFile('..', 'node_modules', 'electron');
  if (!existsSync(ownPackage)) return null;
  if (!existsSync(path.join(ownPackage, 'path.txt'))) note('Downloading Electron, which happens once.');
  const { stdout } = await runProgram(process.execPath, ['-p', 'require("electron")'], {
    cwd: distFile('..'),
    signal: AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS),
  }).catch(() => ({ stdout: '' }));
  const file = stdout.toString().trim().split('\n').at(-1) ?? '';
  return existsSync(file) ? file : null;
}

async function quitHostedBy(pid: number | undefined): Promise<void> {
  const home = openHome();
  const address = await findRunning(home);
  if (address && address.pid === pid) await quitRunning(home, address);
}

/** Runs the desktop app to its end. Gives the reason, in a few words, if its window never showed. */
export async function runDesktop(folder: string | undefined): Promise<string | null> {
  if (process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY)
    return 'there is no display';
  const electron = await findElectron();
  if (!electron) return 'Electron is not installed';

  // Chromium refuses to start as root with its sandbox on.
  const args = [
    distFile('..'),
    ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
    ...(folder ? [`--folder=${folder}`] : []),
  ];
  const { ELECTRON_RUN_AS_NODE: _, ...env } = process.env;
  const child = spawn(electron, args, {
    env: { ...env, BERTH_LAUNCHER: 'cli' },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const stderr = new OutputTail(2000);
  let shown = false;
  child.stdout.on('data', (chunk) => (shown ||= String(chunk).includes(WINDOW_SHOWN)));
  child.stderr.on('data', (chunk) => stderr.add(chunk));
  const forward = async (signal: NodeJS.Signals) => {
    shown = true;
    // On Windows any signal ends a process at once, which would leave its sandboxes running.
    if (process.platform === 'win32') await quitHostedBy(child.pid).catch(() => {});
    child.kill(signal);
  };
  process.on('SIGINT', forward).on('SIGTERM', forward);
  await once(child, 'exit').catch((error) => (stderr.text = error.message));
  process.off('SIGINT', forward).off('SIGTERM', forward);
  if (shown) return null;
  const lines = stderr.text.trim().split('\n');
  return (
    (lines.find((line) => /FATAL|^berth: |error while loading/.test(line)) ?? lines.at(-1))?.replace(
      /^(berth: |\[.*?\] )/,
      '',
    ) || 'Electron ended at once'
  );
}

/** By a ticket, since the token must not show in a command's arguments and Ubuntu's Firefox reads no private file. */
export async function openInBrowser(address: Address, folder: string | undefined): Promise<void> {
  const ticket = String(await requestBytes(address, '/api/ticket', {}, { method: 'POST' }));
  const url = `${originOf(address)}/open?${new URLSearchParams({ ticket, ...(folder && { folder }) })}`;
  const { argv, input } = browserCommand(process.platform, url);
  const child = spawn(argv[0] as string, argv.slice(1), {
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  child.stdin.on('error', () => {}).end(input);
  child.unref();
  await once(child, 'spawn');
}
