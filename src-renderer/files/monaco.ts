import * as monaco from 'monaco-editor/editor';
import 'monaco-editor/features/register.all';
import 'monaco-editor/languages/definitions/register.all';
import EditorWorker from 'monaco-editor/editor/editor.worker?worker';
import { themeValue } from '../ui/scheme.ts';

self.MonacoEnvironment = { getWorker: () => new EditorWorker() };

/** The minifier shortens colours, and Monaco takes only the long form. */
const longHex = (colour: string) => colour.replace(/^#(\w)(\w)(\w)$/, '#$1$1$2$2$3$3');

export function applyTheme(dark: boolean): void {
  const colors = { 'editor.background': longHex(themeValue('--bg')) };
  monaco.editor.defineTheme('berth', { base: dark ? 'vs-dark' : 'vs', inherit: true, rules: [], colors });
  monaco.editor.setTheme('berth');
}

export { monaco };
