/** A failure whose message tells the user what happened and what to do. */
export class SetupError extends Error {}

/** Standard output belongs to the command, so set-up speaks on standard error. */
export function say(message) {
  process.stderr.write(`berth: ${message}\n`);
}
