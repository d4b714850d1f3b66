import { isatty } from 'node:tty';
import { runStep } from './child.mjs';
import { confirm, consentFor } from './consent.mjs';
import { SetupError, say } from './report.mjs';

/** With no terminal, sudo must fail rather than wait for a password. */
export const sudoFor = ({ isRoot, hasTerminal }) => (isRoot ? [] : ['sudo', ...(hasTerminal ? [] : ['-n'])]);

const quoted = (word) => (/^[\w./:=+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

export const currentUser = () => ({
  isRoot: process.getuid?.() === 0,
  hasTerminal: isatty(0) && isatty(2),
  ci: process.env.CI,
});

/** Shows the commands that `commandsFor` gives for this user, and runs them with their consent. */
export async function changeSystem(reason, commandsFor) {
  const user = currentUser();
  const { refresh, install } = commandsFor(user);
  const byHand = commandsFor({ ...user, hasTerminal: true });
  const shown = [byHand.refresh, ...byHand.install]
    .filter(Boolean)
    .map((argv) => `\n  ${argv.map(quoted).join(' ')}`)
    .join('');

  const consent = consentFor(user);
  if (consent === 'unavailable') throw new SetupError(`${reason} Run this, then try again:${shown}`);
  say(`${reason} Installing with:${shown}`);
  if (consent === 'ask' && !(await confirm('Go ahead?'))) {
    throw new SetupError(`${reason} Nothing was installed.`);
  }

  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  // A terminal stays connected, for sudo's password and an installer's own questions.
  const options = { env, stdio: [user.hasTerminal ? 'inherit' : 'ignore', 2, 2] };
  // One unreachable third-party source fails a refresh, but not the install.
  if (refresh) await runStep(refresh, options);
  for (const argv of install) {
    if (!(await runStep(argv, options))) {
      throw new SetupError(`${reason} The install failed. Fix the error above, then run:${shown}`);
    }
  }
}
