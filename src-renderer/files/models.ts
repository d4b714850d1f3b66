import { type Buffer, bufferKey } from './buffers.ts';
import { languageOf, monaco } from './monaco.ts';
import { buffers } from './windowBuffers.ts';

/** Monaco's side of a buffer: its undo history, cursor and scroll position. It goes when the buffer does. */
interface Document {
  model: monaco.editor.ITextModel;
  /** What the model holds. */
  text: string;
  view: monaco.editor.ICodeEditorViewState | null;
}

const documents = new Map<string, Document>();

const contentOf = (model: monaco.editor.ITextModel) =>
  model.getValue(monaco.editor.EndOfLinePreference.LF, true);

export function documentOf({ id, path, text }: Buffer): Document {
  const known = documents.get(bufferKey(id, path));
  if (known) return known;
  const model = monaco.editor.createModel(text, languageOf(path));
  model.setEOL(monaco.editor.EndOfLineSequence.LF);
  const document = { model, text, view: null };
  model.onDidChangeContent(() => {
    const before = document.text;
    document.text = contentOf(model);
    if (document.text !== before) buffers.edit(id, path, document.text);
  });
  documents.set(bufferKey(id, path), document);
  return document;
}

/** As one small edit, so the cursor and the scroll position stay, and a Revert can be undone. */
function catchUp(document: Document, text: string): void {
  const { model } = document;
  const old = model.getValue();
  document.text = text;
  if (text.startsWith('\ufeff') || contentOf(model) !== old) return model.setValue(text);
  const shorter = Math.min(old.length, text.length);
  let [head, tail] = [0, 0];
  while (head < shorter && old[head] === text[head]) head++;
  // Whole lines, so that no character is cut in two.
  head = head > 0 ? old.lastIndexOf('\n', head - 1) + 1 : 0;
  while (tail < shorter - head && old[old.length - 1 - tail] === text[text.length - 1 - tail]) tail++;
  while (tail > 0 && old[old.length - tail] !== '\n') tail--;
  const range = monaco.Range.fromPositions(model.getPositionAt(head), model.getPositionAt(old.length - tail));
  // Monaco would otherwise take the chance to trim an indent that it had added by itself.
  model.updateOptions({ trimAutoWhitespace: false });
  model.pushStackElement();
  model.pushEditOperations(null, [{ range, text: text.slice(head, text.length - tail) }], () => null);
  model.pushStackElement();
  model.updateOptions({ trimAutoWhitespace: true });
}

buffers.store.subscribe((open) => {
  for (const [key, document] of documents) {
    const buffer = open[key];
    if (!buffer) {
      documents.delete(key);
      document.model.dispose();
    } else if (buffer.text !== document.text) catchUp(document, buffer.text);
  }
});
