/** VS Code's figures: output stops above the first, and goes on below the second. */
export const PAUSE_ABOVE_BYTES = 100_000;
export const RESUME_BELOW_BYTES = 5000;

/** Whether output should be paused, given how far behind each reader is. */
export function shouldPause(paused: boolean, backlogs: number[]): boolean {
  const worst = Math.max(0, ...backlogs);
  return paused ? worst >= RESUME_BELOW_BYTES : worst > PAUSE_ABOVE_BYTES;
}
