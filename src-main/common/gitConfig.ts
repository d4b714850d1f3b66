/** The entries of `git config --null`. A name with no value means true. */
export const parseGitSettings = (listed: string): [name: string, value: string][] =>
  listed
    .split('\0')
    .filter(Boolean)
    .map((row) => {
      const [name = '', value = 'true'] = row.split(/\n(.*)/s, 2);
      return [name, value];
    });

/** A value as a git configuration file writes it. */
export const quoted = (text: string) => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
