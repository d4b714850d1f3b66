import path from 'node:path';

/** What Berth reads as data, or hands to other programs, lies unpacked beside a packaged app's archive. */
const unpacked = (file: string) => file.replace(/app\.asar(?=[\\/])/, 'app.asar.unpacked');

/** The scripts for sandboxes and previewed pages. electron-builder.yml lists them too. */
const READ_AS_DATA = ['guest.cjs', 'page.cjs', 'worker.cjs'];

/** Every bundle lies directly in dist/. */
export function distFile(...parts: string[]): string {
  const file = path.join(import.meta.dirname, ...parts);
  return READ_AS_DATA.includes(parts.join('/')) ? unpacked(file) : file;
}

export const resourceFile = (...parts: string[]): string => unpacked(distFile('..', 'resources', ...parts));
