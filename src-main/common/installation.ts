import path from 'node:path';

/** Every bundle lies directly in dist/. */
export const distFile = (...parts: string[]): string => path.join(import.meta.dirname, ...parts);

/** Other programs read these, so a packaged app has them unpacked beside its archive. */
export const resourceFile = (...parts: string[]): string =>
  distFile('..', 'resources', ...parts).replace(/app\.asar(?=[\\/])/, 'app.asar.unpacked');
