import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { app, dialog } from 'electron';
import { quitRunning } from '../api/client.ts';
import { BerthError, problemOf } from '../common/errors.ts';
import { WINDOW_SHOWN } from '../common/handover.ts';
import { distFile } from '../common/installation.ts';
import { lostItsSandbox, prepareProgramLookup } from '../common/platform.ts';
import type { startCore } from '../core.ts';
import { hostOrAttach } from '../hosting.ts';
import { originOf, urlOf } from '../store/address.ts';
import { openHome } from '../store/home.ts';
import { installMenu } from './menu.ts';
import { installPolicy } from './policy.ts';
import { checkTerminal } from './terminalCheck.ts';
import { systemVault } from './vault.ts';
import { openWindow } from './window.ts';

const CORE_NODE_MAJOR = 24;
/** As in electron-builder.yml. */
const APP_ID = 'dev.berth.app';

const folderIn = (argv: string[]) =>
  argv.find((arg) => arg.startsWith('--folder='))?.slice('--folder='.length);

async function loadCore(): Promise<{ startCore: typeof startCore }> {
  if (Number.parseInt(process.versions.node, 10) < CORE_NODE_MAJOR) {
    throw new BerthError(
      'failed',
      `Electron ${process.versions.electron} can only attach to a running \`berth serve\``,
    );
  }
  return import(pathToFileURL(distFile('core.js')).href);
}

async function main(): Promise<void> {
  if (lostItsSandbox(process.env, process.argv, process.getuid?.())) {
    throw new BerthError(
      'failed',
      "This system keeps an AppImage from using Chromium's sandbox, which previews need.",
      {
        fix: 'Install the .deb or .rpm package instead.',
      },
    );
  }
  if (app.commandLine.hasSwitch('check-terminal'))
    return void process.stdout.write(await checkTerminal(), () => app.exit());
  prepareProgramLookup();
  // Windows shows notifications only under the id that the installer registered.
  if (process.platform === 'win32') app.setAppUserModelId(app.isPackaged ? APP_ID : process.execPath);
  const home = openHome();
  // The single-instance lock is per profile, and so per data folder.
  app.setPath('userData', path.join(home.data, 'window'));
  if (!app.requestSingleInstanceLock({ folder: folderIn(process.argv) })) {
    console.log(WINDOW_SHOWN);
    return app.quit();
  }
  // With no sandbox in the system, as under root, this switch would keep Chromium from starting.
  if (!app.commandLine.hasSwitch('no-sandbox')) app.enableSandbox();

  const [{ address, core }] = await Promise.all([
    hostOrAttach(home, async () =>
      (await loadCore()).startCore(home, 'desktop', { vault: await systemVault() }),
    ),
    app.whenReady(),
  ]);
  installPolicy(originOf(address));
  const window = openWindow(urlOf(address, folderIn(process.argv)));
  console.log(WINDOW_SHOWN);
  installMenu(window);

  app.on('second-instance', (_event, _argv, _cwd, data) => {
    if (window.isMinimized()) window.restore();
    window.focus();
    const { folder: next } = data as { folder?: string };
    if (next) window.webContents.send('open-folder', next);
  });
  app.on('window-all-closed', () => app.quit());
  app.once('will-quit', async (event) => {
    event.preventDefault();
    // A Berth that a command left in the background has no other owner; `berth serve` does.
    if (address.host === 'background') await quitRunning(home, address).catch(() => {});
    await core?.quit();
    app.exit();
  });
  void core?.ended.then(() => app.quit());
}

main().catch((error) => {
  const { message, fix = '' } = problemOf(error);
  console.error(`berth: ${message}`);
  // Started from a terminal, `berth` says this itself and goes on in the browser.
  if (!process.env.BERTH_LAUNCHER) dialog.showErrorBox('Berth cannot start', `${message}\n\n${fix}`);
  app.exit(1);
});
