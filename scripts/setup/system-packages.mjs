import { installCommands, offers, pickManager } from './install-commands.mjs';
import { which } from './programs.mjs';
import { SetupError } from './report.mjs';
import { changeSystem } from './system-change.mjs';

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

  await changeSystem(missing, (user) => installCommands(systemManager(), needs, user));
}
