import { join } from 'node:path';
import { isExecutable, which } from './programs.mjs';
import { SetupError } from './report.mjs';
import { installSystemPackages } from './system-packages.mjs';

/** Landing is tested with the real filters and a real signature. */
const PROGRAMS = ['git-lfs', 'git-crypt', 'ssh-keygen'];

const BROWSER_NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'chrome'];

// On macOS and Windows a browser is not on PATH.
const BROWSER_PATHS = [
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  ...[process.env.ProgramFiles, process.env.LOCALAPPDATA]
    .filter(Boolean)
    .map((folder) => join(folder, 'Google', 'Chrome', 'Application', 'chrome.exe')),
];

export function findChromium(env) {
  const chosen = env.BERTH_CHROMIUM;
  if (!chosen) {
    return (
      BROWSER_NAMES.map((name) => which(name, env.PATH)).find(Boolean) ??
      BROWSER_PATHS.find((path) => isExecutable(path))
    );
  }
  const path = isExecutable(chosen) ? chosen : which(chosen, env.PATH);
  if (!path)
    throw new SetupError(`BERTH_CHROMIUM names ${chosen}, which is no program. Correct or unset it.`);
  return path;
}

export const needsVirtualDisplay = (platform, env) =>
  platform === 'linux' && !env.DISPLAY && !env.WAYLAND_DISPLAY;

/** Gets a browser, which the tests find in BERTH_CHROMIUM, and a display for the desktop tests. */
export async function ensureTestTools() {
  const needs = PROGRAMS.filter((name) => !which(name));
  if (!findChromium(process.env)) needs.push('chromium');
  if (needsVirtualDisplay(process.platform, process.env) && !which('xvfb-run')) needs.push('xvfb');
  await installSystemPackages(needs);
  const chromium = findChromium(process.env);
  if (!chromium) throw new SetupError('Chromium is installed but was not found. Set BERTH_CHROMIUM to it.');
  process.env.BERTH_CHROMIUM = chromium;
}
