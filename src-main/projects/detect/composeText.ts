/** Fills in Compose's `$NAME`, `${NAME:-default}` and their kin. The host's own variables are never used. */
export function interpolate(text: string, variables: Record<string, string>): string {
  const pattern = /\$(?:\$|([A-Za-z_]\w*)|\{([A-Za-z_]\w*)(?:(:?)([-+?])((?:[^{}]|\{[^{}]*\})*))?\})/g;
  return text.replace(
    pattern,
    (_, bare?: string, braced?: string, colon?: string, sign?: string, other = '') => {
      const name = bare ?? braced;
      if (!name) return '$';
      const value = Object.hasOwn(variables, name) ? variables[name] : undefined;
      const isSet = colon ? Boolean(value) : value !== undefined;
      if (sign === '+') return isSet ? interpolate(other, variables) : '';
      return sign === '-' && !isSet ? interpolate(other, variables) : (value ?? '');
    },
  );
}

/** Splits a command into words as a shell would, expanding nothing. */
export function splitWords(command: string): string[] {
  const words = command.match(/(?:[^\s'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+/gs) ?? [];
  return words.map((word) =>
    word.replace(
      /\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*)"/gs,
      (_, escaped?: string, single?: string, double = '') =>
        escaped ?? single ?? double.replace(/\\(["\\$`])/g, '$1'),
    ),
  );
}
