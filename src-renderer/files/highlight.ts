import { languageOf, monaco, TOKEN_COLOURS } from './monaco.ts';

/** Where a colour starts in a line. It runs to the next one. */
export interface Tint {
  offset: number;
  /** A variable of the theme. */
  colour?: string;
}

const colourOf = (type: string) => TOKEN_COLOURS[/^(attribute\.)?\w+/.exec(type)?.[0] ?? ''];

/** The editor's colours for each line of a text. */
export async function highlight(path: string, text: string): Promise<Tint[][]> {
  const language = languageOf(path);
  // This is the one call that waits for a language to load.
  await monaco.editor.colorize('', language, {});
  return monaco.editor
    .tokenize(text, language)
    .map((line) => line.map(({ offset, type }) => ({ offset, colour: colourOf(type) })));
}
