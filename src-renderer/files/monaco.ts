import * as monaco from 'monaco-editor/editor';
import 'monaco-editor/features/register.all';
// Colouring only. A language service could not see the sandbox's packages, and would report every import.
import 'monaco-editor/languages/definitions/register.all';
import EditorWorker from 'monaco-editor/editor/editor.worker?worker';
import { themeValue } from '../ui/scheme.ts';
import { nameOf } from './paths.ts';

self.MonacoEnvironment = { getWorker: () => new EditorWorker() };

monaco.languages.register({ id: 'json', extensions: ['.json', '.jsonc', '.jsonl', '.webmanifest'] });
monaco.languages.setLanguageConfiguration('json', {
  comments: { lineComment: '//', blockComment: ['/*', '*/'] },
  brackets: [
    ['{', '}'],
    ['[', ']'],
  ],
});
monaco.languages.setMonarchTokensProvider('json', {
  tokenizer: {
    root: [
      [/"(?:[^"\\]|\\.)*"(?=\s*:)/, 'key'],
      [/"(?:[^"\\]|\\.)*"?/, 'string'],
      [/\/\/.*|\/\*.*?\*\//, 'comment'],
      [/-?\d[\d.eE+-]*/, 'number'],
      [/true|false|null/, 'keyword'],
    ],
  },
});

/** Kinds of file that Monaco has no language for, and the nearest that it has. */
const NEAREST: [RegExp, string][] = [
  [/\.(vue|svelte|astro)$/, 'html'],
  [/\.(mts|cts)$/, 'typescript'],
  [/\.toml$|^\.(env|npmrc)/, 'ini'],
  [/^containerfile$/, 'dockerfile'],
  [/^\.envrc$|\.zsh$/, 'shell'],
];

export function languageOf(path: string): string {
  const name = nameOf(path).toLowerCase();
  const known = monaco.languages
    .getLanguages()
    .find(
      ({ extensions = [], filenames = [] }) =>
        extensions.some((each) => name.endsWith(each)) ||
        filenames.some((each) => each.toLowerCase() === name),
    );
  return NEAREST.findLast(([pattern]) => pattern.test(name))?.[1] ?? known?.id ?? 'plaintext';
}

/** The minifier shortens colours, and Monaco takes only the long form. */
const colour = (name: string) => themeValue(name).replace(/^#(\w)(\w)(\w)$/, '#$1$1$2$2$3$3');

/** The theme's colour for each kind of token. */
export const TOKEN_COLOURS: Record<string, string> = {
  comment: '--text-faint',
  keyword: '--ansi-magenta',
  string: '--ansi-green',
  regexp: '--ansi-red',
  number: '--ansi-yellow',
  type: '--ansi-cyan',
  key: '--ansi-blue',
  tag: '--ansi-blue',
  metatag: '--ansi-magenta',
  variable: '--ansi-blue',
  'attribute.name': '--ansi-yellow',
  'attribute.value': '--ansi-green',
  delimiter: '--text-muted',
};

export function applyTheme(dark: boolean): void {
  const [accent, text] = [colour('--accent'), colour('--text')];
  monaco.editor.defineTheme('berth', {
    base: dark ? 'vs-dark' : 'vs',
    inherit: false,
    rules: Object.entries({ '': '--text', ...TOKEN_COLOURS }).map(([token, name]) => ({
      token,
      foreground: colour(name),
    })),
    colors: {
      'editor.background': colour('--bg'),
      'editor.foreground': text,
      'editor.lineHighlightBackground': `${text}08`,
      'editor.selectionBackground': `${accent}38`,
      'editor.inactiveSelectionBackground': `${accent}20`,
      'editorLineNumber.foreground': colour('--text-faint'),
      'editorLineNumber.activeForeground': text,
      'editorIndentGuide.background1': colour('--line'),
      'editorWidget.background': colour('--bg-raised'),
      'editorCursor.foreground': accent,
      ...Object.fromEntries(
        [1, 2, 3].map((depth) => [`editorBracketHighlight.foreground${depth}`, colour('--text-muted')]),
      ),
      focusBorder: accent,
    },
  });
  monaco.editor.setTheme('berth');
}

// Monaco measures letters once, which may be before the font has loaded.
document.fonts.addEventListener('loadingdone', () => monaco.editor.remeasureFonts());

// It rejects its own promises to cancel them, as when a tab changes.
addEventListener(
  'unhandledrejection',
  (event) => event.reason?.name === 'Canceled' && event.preventDefault(),
);

export { monaco };
