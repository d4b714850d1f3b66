import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { app, BrowserWindow, dialog, nativeTheme, type Rectangle, screen } from 'electron';
import { distFile, resourceFile } from '../common/installation.ts';

interface Placement extends Partial<Rectangle> {
  maximized?: boolean;
}

const DEFAULT_SIZE = { width: 1440, height: 900 };
const placementFile = () => path.join(app.getPath('userData'), 'placement.json');

function lastPlacement(): Placement {
  try {
    const last: Rectangle & Placement = JSON.parse(readFileSync(placementFile(), 'utf8'));
    const { workArea: area } = screen.getDisplayMatching(last);
    // The display that it was on may be gone.
    const visible =
      last.x < area.x + area.width &&
      last.x + last.width > area.x &&
      last.y < area.y + area.height &&
      last.y >= area.y;
    return visible ? last : { width: last.width, height: last.height };
  } catch {
    return {};
  }
}

export function openWindow(url: string): BrowserWindow {
  const { maximized, ...bounds } = lastPlacement();
  const window = new BrowserWindow({
    ...DEFAULT_SIZE,
    ...bounds,
    minWidth: 800,
    minHeight: 520,
    title: 'Berth',
    icon: resourceFile('icons', 'icon.png'),
    autoHideMenuBar: true,
    backgroundColor: nativeTheme.shouldUseDarkColors ? '#15181b' : '#ffffff',
    webPreferences: {
      preload: distFile('window.cjs'),
      contextIsolation: true,
      sandbox: true,
      nodeIntegration: false,
      webviewTag: true,
      // The spell checker downloads its dictionaries.
      spellcheck: false,
    },
  });
  // It shows from the start: under Wayland, a hidden window may never get `ready-to-show`.
  if (maximized) window.maximize();
  window.on('close', () => {
    writeFileSync(
      placementFile(),
      JSON.stringify({ ...window.getNormalBounds(), maximized: window.isMaximized() }),
    );
  });
  window.webContents.on('will-prevent-unload', (event) => {
    const buttons = ['Discard changes', 'Cancel'];
    const answer = dialog.showMessageBoxSync(window, {
      message: 'Some files are not saved.',
      buttons,
      defaultId: 1,
      cancelId: 1,
    });
    if (answer === 0) event.preventDefault();
  });
  // Handlers on the window's own contents do not hear from a previewed page.
  window.webContents.ipc.handle('choose-folder', async () => {
    const { filePaths } = await dialog.showOpenDialog(window, {
      title: 'Open a folder',
      properties: ['openDirectory'],
    });
    return filePaths[0] ?? null;
  });
  // macOS shows no notification of an app that is not signed.
  window.webContents.ipc.on('attention', () => {
    if (app.dock) app.dock.bounce();
    else window.flashFrame(true);
  });
  window.on('focus', () => window.flashFrame(false));
  void window.loadURL(url);
  return window;
}
