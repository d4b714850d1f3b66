// biome-ignore lint/suspicious/noControlCharactersInRegex: colours start with this character
const COLOURS = /\x1b\[[\d;:]*m/g;

export const plainText = (text: string): string => (text.includes('\x1b') ? text.replace(COLOURS, '') : text);

const WORDS = '(errors?|warnings?|fail(ed|ures?|ing)?|exceptions?)';
/** A count of none, such as "0 errors", "no warnings" or "failed: 0". */
const NONE = new RegExp(
  `(?<![\\w.,])(0|no|zero|without) ${WORDS}\\b|\\b${WORDS}["']?[:= ] ?(0|null|none|false)(?![\\w.])`,
  'gi',
);

/** Not as a part of a path, an option or a longer name, such as /error.js or --fail-fast. */
const word = (words: string) => new RegExp(`(?<![\\w/.-])(?<!(?<!level)=)(${words})(?![\\w/-]|\\.\\w)`, 'i');
const ERROR = word(
  'errors?|err|fatal|panic|critical|exception|traceback|uncaught|fail(ed|ure|s)?|exit code [1-9]\\d*',
);
const ERROR_NAME = /(?<![\w/])[A-Z]\w{0,40}(Error|Exception)(:| \[)/;
const WARNING = word('warn(ings?)?|deprecated|\\w{1,40}Warning(?=:)');

/** What a line of a log says of itself. Where it has both words, the first counts. */
export function severityOf(line: string): 'error' | 'warning' | undefined {
  const text = plainText(line).replace(NONE, '');
  if (text.startsWith('$ ')) return undefined;
  const at = (pattern: RegExp) => pattern.exec(text)?.index ?? Infinity;
  const [error, warning] = [Math.min(at(ERROR), at(ERROR_NAME)), at(WARNING)];
  if (error === warning) return undefined;
  return error < warning ? 'error' : 'warning';
}
