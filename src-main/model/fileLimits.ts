import { BerthError } from '../common/errors.ts';

/** The largest file that is read or saved whole. */
export const MAX_FILE_BYTES = 64 * 1024 * 1024;

export const tooLargeToSave = () =>
  new BerthError('too-large', `A file of over ${MAX_FILE_BYTES / 1024 ** 2} MB cannot be saved.`);

/** The most that one delete in the tree keeps, so that it can be undone. */
export const UNDOABLE_DELETE = { maxEntries: 5000, maxBytes: MAX_FILE_BYTES };

/** The largest file that the editor opens as text. */
export const MAX_TEXT_BYTES = 32 * 1024 * 1024;

/** What the editor reads and writes, each with the name that people know it by. */
export const ENCODINGS: Record<string, string> = {
  'utf-8': 'UTF-8',
  'utf-16le': 'UTF-16 LE',
  'utf-16be': 'UTF-16 BE',
  'windows-1252': 'Windows-1252',
  'windows-1250': 'Windows-1250',
  'windows-1251': 'Windows-1251',
  'koi8-r': 'KOI8-R',
  shift_jis: 'Shift JIS',
  'euc-jp': 'EUC-JP',
  gb18030: 'GB 18030',
  big5: 'Big5',
  'euc-kr': 'EUC-KR',
};
