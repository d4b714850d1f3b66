import path from 'node:path';

// Every bundle lies directly in dist/. Files that other programs read are unpacked beside the archive.
const dist = import.meta.dirname.replace(/app\.asar(?=[\\/])/, 'app.asar.unpacked');

export const distFile = (...parts: string[]): string => path.join(dist, ...parts);

export const resourceFile = (...parts: string[]): string => path.join(dist, '..', 'resources', ...parts);
