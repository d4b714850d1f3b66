import { FileText, X } from 'lucide-react';
import { useEffect, useRef } from 'react';
import { useRemembered } from '../api/remembered.ts';
import { useCommands } from '../commands/registry.ts';
import { NotReady } from '../sandbox/NotReady.tsx';
import type { TabProps } from '../shell/WorkTabs.tsx';
import { Button, IconButton } from '../ui/Button.tsx';
import { confirm } from '../ui/Dialog.tsx';
import { useDark } from '../ui/scheme.ts';
import { Empty } from '../ui/states.tsx';
import { attempt } from '../ui/toasts.tsx';
import { closeBuffer, isDirty, loadBuffer, saveBuffer, useBuffers } from './buffers.ts';
import { applyTheme, monaco } from './monaco.ts';
import { Tree } from './Tree.tsx';

export default function FilesTab({ session }: TabProps) {
  const { id } = session;
  const buffers = useBuffers();
  const [path, setPath] = useRemembered(`${id}/file`, '');
  const paths = Object.keys(buffers).flatMap((key) =>
    buffers[key] && key.startsWith(`${id}/`) ? key.slice(id.length + 1) : [],
  );
  const buffer = buffers[`${id}/${path}`];
  const save = () => buffer && saveBuffer(id, path, buffer);
  useCommands([{ id: 'file.save', title: 'Save', group: 'Files', keys: 'Mod+S', run: save }]);
  if (session.state !== 'ready') return <NotReady session={session} />;

  const open = (next: string) =>
    attempt(async () => {
      if (!isDirty(buffers[`${id}/${next}`])) await loadBuffer(id, next);
      setPath(next);
    });
  async function close(each: string) {
    const safe = !isDirty(buffers[`${id}/${each}`]);
    if (
      safe ||
      (await confirm({ title: `Discard your changes to ${each}?`, label: 'Discard', danger: true }))
    )
      closeBuffer(id, each);
  }
  return (
    <div className="pane" style={{ flexDirection: 'row' }}>
      <div role="tree" aria-label="Files" style={{ width: 200, padding: 8, overflow: 'auto' }}>
        <Tree id={id} path="" onOpen={open} />
      </div>
      <div className="pane">
        <div className="toolbar">
          <div className="tabs grow">
            {paths.map((each) => (
              <div key={each} className="tab closable" data-state={each === path ? 'active' : 'inactive'}>
                <button type="button" onClick={() => setPath(each)}>
                  {each.split('/').at(-1)}
                </button>
                <IconButton small icon={X} label={`Close ${each}`} onClick={() => close(each)} />
              </div>
            ))}
          </div>
          <Button disabled={!isDirty(buffer)} onClick={() => buffer?.model.setValue(buffer.saved)}>
            Revert
          </Button>
          <Button variant="primary" disabled={!isDirty(buffer)} onClick={() => attempt(save)}>
            Save
          </Button>
        </div>
        {buffer ? <Editor model={buffer.model} /> : <Empty icon={FileText} title="No file is open" />}
      </div>
    </div>
  );
}

function Editor({ model }: { model: monaco.editor.ITextModel }) {
  const host = useRef<HTMLDivElement>(null);
  const dark = useDark();
  useEffect(() => applyTheme(dark), [dark]);
  useEffect(() => {
    const editor = monaco.editor.create(host.current as HTMLElement, {
      model,
      automaticLayout: true,
      minimap: { enabled: false },
    });
    return () => editor.dispose();
  }, [model]);
  return <div ref={host} className="pane" style={{ overflow: 'hidden' }} />;
}
