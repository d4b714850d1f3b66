import { ListOrdered, MessageSquarePlus, WrapText } from 'lucide-react';
import { useEffect, useLayoutEffect, useRef, useState } from 'react';
import type { MAX_REFERENCE_CHARS } from '../../src-main/model/references.ts';
import { useRemembered } from '../api/remembered.ts';
import { useCommands } from '../commands/registry.ts';
import { addToDraft } from '../draft/draft.ts';
import { Button, Tip } from '../ui/Button.tsx';
import { themeValue, useDark } from '../ui/scheme.ts';
import { toast } from '../ui/toasts.tsx';
import type { Buffer } from './buffers.ts';
import { EncodingButton } from './Encoding.tsx';
import { documentOf } from './models.ts';
import { applyTheme, monaco } from './monaco.ts';
import { useJump } from './open.ts';

const MAX_SELECTION_CHARS: typeof MAX_REFERENCE_CHARS = 20_000;

const OPTIONS: monaco.editor.IStandaloneEditorConstructionOptions = {
  model: null,
  automaticLayout: true,
  fontSize: 12.5,
  lineHeight: 20,
  padding: { top: 8, bottom: 8 },
  lineNumbersMinChars: 4,
  minimap: { enabled: false },
  stickyScroll: { enabled: false },
  scrollBeyondLastLine: false,
  scrollbar: { verticalScrollbarSize: 10, horizontalScrollbarSize: 10, useShadows: false },
  overviewRulerBorder: false,
  fixedOverflowWidgets: true,
  // Without a language service its suggestions are mere words, and Enter would accept one unasked.
  quickSuggestions: false,
  // It would offer to remove characters that the user never touched.
  unusualLineTerminators: 'off',
  unicodeHighlight: { ambiguousCharacters: false },
};

export default function Editor({ buffer, active }: { buffer: Buffer; active: boolean }) {
  const { id, path, file } = buffer;
  const host = useRef<HTMLDivElement>(null);
  const [editor, setEditor] = useState<monaco.editor.IStandaloneCodeEditor>();
  const [selection, setSelection] = useState<monaco.Selection | null>(null);
  const [wrap, setWrap] = useRemembered('editor/wrap', false);
  const dark = useDark();
  useLayoutEffect(() => applyTheme(dark), [dark]);

  useEffect(() => {
    const made = monaco.editor.create(host.current as HTMLElement, {
      ...OPTIONS,
      fontFamily: themeValue('--font-mono'),
    });
    made.onDidChangeCursorSelection((event) => setSelection(event.selection));
    setEditor(made);
    return () => made.dispose();
  }, []);

  const document = documentOf(buffer);
  useLayoutEffect(() => {
    if (!editor) return;
    editor.setModel(document.model);
    editor.restoreViewState(document.view);
    setSelection(editor.getSelection());
    return () => void (document.view = editor.saveViewState() ?? document.view);
  }, [editor, document]);
  useEffect(
    () => editor?.updateOptions({ wordWrap: wrap ? 'on' : 'off', ariaLabel: `Editor for ${path}` }),
    [editor, wrap, path],
  );

  const jump = useJump(({ to }) => (to?.sessionId === id && to.path === path ? to : null));
  useEffect(() => {
    if (!editor || !jump || !active) return;
    // After a frame, when the tab has its size and a dialog has given the focus back.
    const frame = requestAnimationFrame(() => {
      editor.layout();
      if (jump.line) {
        const lineNumber = Math.min(jump.line, document.model.getLineCount());
        editor.setPosition({
          lineNumber,
          column: document.model.getLineFirstNonWhitespaceColumn(lineNumber) || 1,
        });
        editor.revealLineInCenter(lineNumber, monaco.editor.ScrollType.Immediate);
      }
      editor.focus();
      useJump.setState({ to: null });
    });
    return () => cancelAnimationFrame(frame);
  }, [editor, jump, active, document]);

  const selected = selection && !selection.isEmpty() ? selection : null;
  function addSelection() {
    if (!selected) return;
    const text = document.model.getValueInRange(selected);
    // A selection of whole lines ends at the start of the next.
    const endLine = Math.max(
      selected.startLineNumber,
      selected.endLineNumber - Number(selected.endColumn === 1),
    );
    addToDraft(id, {
      kind: 'code',
      path,
      startLine: selected.startLineNumber,
      endLine,
      text: text.slice(0, MAX_SELECTION_CHARS),
    });
    if (text.length > MAX_SELECTION_CHARS)
      toast(
        `The message gets these lines' numbers and their first ${MAX_SELECTION_CHARS.toLocaleString('en')} characters.`,
      );
  }
  const goToLine = () =>
    requestAnimationFrame(() => {
      editor?.focus();
      editor?.trigger('palette', 'editor.action.gotoLine', null);
    });
  const commands = [
    {
      id: 'file.addSelection',
      title: 'Add selection to chat',
      icon: MessageSquarePlus,
      keys: 'Mod+L',
      disabled: !selected,
      run: addSelection,
    },
    { id: 'file.line', title: 'Go to line…', icon: ListOrdered, run: goToLine },
    { id: 'file.wrap', title: 'Toggle word wrap', icon: WrapText, run: () => setWrap(!wrap) },
  ];
  useCommands(active ? commands.map((command) => ({ ...command, group: 'Files' })) : []);

  return (
    <>
      <div ref={host} className="editor-host" />
      <div className="editor-status row">
        {selected && (
          <Tip text="Add the selection to your message" keys="Mod+L">
            <Button small variant="ghost" icon={MessageSquarePlus} onClick={addSelection}>
              Add to chat
            </Button>
          </Tip>
        )}
        <span className="grow truncate">
          Ln {selection?.positionLineNumber ?? 1}, Col {selection?.positionColumn ?? 1}
        </span>
        {file.kind === 'text' && (
          <>
            <span title="Line endings, which a save keeps">{file.endings}</span>
            <EncodingButton buffer={buffer} encoding={file.encoding} bom={file.bom} active={active} />
          </>
        )}
      </div>
    </>
  );
}
