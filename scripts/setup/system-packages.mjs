import { isatty } from 'node:tty';
import { runStep } from './child.mjs';
import { confirm, consentFor } from './consent.mjs';
import { installCommands, offers, pickManager } from './install-commands.mjs';
import { which } from './programs.mjs';
import { SetupError, say } from './report.mjs';

const LABELS = {
  podman: 'Podman',
  mmdebstrap: 'mmdebstrap',
  git: 'git',
  compiler: 'a C++ compiler with make and Python 3',
  chromium: 'Chromium',
  xvfb: 'xvfb-run',
};

const systemManager = () => pickManager(process.platform, which);

export const canInstall = (need) => offers(systemManager(), need);

/** Installs `needs` with the system's package manager, with the user's consent. */
export async function installSystemPackages(needs) {
  if (needs.length === 0) return;
  const missing = `Missing: ${needs.map((need) => LABELS[need] ?? need).join(', ')}.`;
  if (!needs.every(canInstall)) {
    throw new SetupError(`${missing} No known package manager was found: install by hand, then try again.`);
  }

  const user = { isRoot: process.getuid?.() === 0, hasTerminal: isatty(0) && isatty(2), ci: process.env.CI };
  const { refresh, install } = installCommands(systemManager(), needs, user);
  const byHand = installCommands(systemManager(), needs, { ...user, hasTerminal: true });
  const shown = [byHand.refresh, ...byHand.install]
    .filter(Boolean)
    .map((argv) => `\n  ${argv.join(' ')}`)
    .join('');

  const consent = consentFor(user);
  if (consent === 'unavailable') throw new SetupError(`${missing} Run this, then try again:${shown}`);
  say(`${missing} Installing with:${shown}`);
  if (consent === 'ask' && !(await confirm('Go ahead?'))) {
    throw new SetupError(`${missing} Nothing was installed.`);
  }

  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  // A terminal stays connected, for sudo's password and an installer's own questions.
  const options = { env, stdio: [user.hasTerminal ? 'inherit' : 'ignore', 2, 2] };
  // One unreachable third-party source fails a refresh, but not the install.
  if (refresh) await runStep(refresh, options);
  for (const argv of install) {
    if (!(await runStep(argv, options))) {
      throw new SetupError(`${missing} The install failed. Fix the error above, then run:${shown}`);
    }
  }
}
