import { BerthError } from '../common/errors.ts';

/** The largest file that is read or saved whole. */
export const MAX_FILE_BYTES = 64 * 1024 * 1024;

export const tooLargeToSave = () =>
  new BerthError('too-large', `A file of over ${MAX_FILE_BYTES / 1024 ** 2} MB cannot be saved.`);
