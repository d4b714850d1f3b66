// Ubuntu 23.10 and later give user namespaces only to programs with an AppArmor profile, and Chromium's sandbox
// needs them. Previewed pages are untrusted, so running without that sandbox is no way out.
import { existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SetupError, say } from './report.mjs';
import { fingerprint } from './stamps.mjs';
import { changeSystem, sudoFor } from './system-change.mjs';

const RESTRICTION = '/proc/sys/kernel/apparmor_restrict_unprivileged_userns';

/** `restriction` is the content of the kernel's setting. */
export const needsProfile = ({ restriction, isRoot, env }) =>
  restriction.trim() === '1' && !isRoot && Boolean(env.DISPLAY || env.WAYLAND_DISPLAY) && !env.BERTH_ELECTRON;

/** Lets this one program make user namespaces, and confines it no further. */
export function profileFor(executable) {
  const name = `berth-electron-${fingerprint(executable).slice(0, 8)}`;
  // AppArmor reads a path as a pattern, with variables. Any other byte is given by its number.
  const literal = Buffer.from(executable)
    .toString('latin1')
    .replace(/[^\w/. -]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16).padStart(2, '0')}`);
  const text = `abi <abi/4.0>,\nprofile ${name} "${literal}" flags=(unconfined) {\n  userns,\n}\n`;
  return { file: `/etc/apparmor.d/${name}`, text };
}

/** Where Electron would abort for want of a profile, offers to install one. Without it, Berth opens in the browser. */
export async function offerAppArmorProfile(root) {
  const restriction = existsSync(RESTRICTION) ? readFileSync(RESTRICTION, 'utf8') : '';
  if (!needsProfile({ restriction, isRoot: process.getuid() === 0, env: process.env })) return;
  const modules = realpathSync(join(root, 'node_modules'));
  const { file, text } = profileFor(join(modules, 'electron', 'dist', 'electron'));
  if (existsSync(file)) return;
  const folder = join(modules, '.cache', 'berth');
  const draft = join(folder, 'apparmor-profile');
  mkdirSync(folder, { recursive: true });
  writeFileSync(draft, text);
  // Loaded first, so that one which AppArmor refuses is not left for every boot to trip over.
  const steps = [
    ['apparmor_parser', '--replace', '--skip-cache', draft],
    ['install', '--mode=644', draft, file],
  ];
  try {
    await changeSystem('The desktop app needs an AppArmor profile on this system.', (user) => ({
      install: steps.map((argv) => [...sudoFor(user), ...argv]),
    }));
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    say(error.message);
  }
}
