import { ArrowDown, ArrowUp, ClipboardPaste, Copy, MessageSquarePlus, Search, X } from 'lucide-react';
import { ContextMenu } from 'radix-ui';
import { use, useEffect, useRef, useState } from 'react';
import { api } from '../api/client.ts';
import { useCommands } from '../commands/registry.ts';
import { addToDraft } from '../draft/draft.ts';
import { Button, IconButton } from '../ui/Button.tsx';
import { Input } from '../ui/form.tsx';
import { matchesKeys } from '../ui/keys.ts';
import { isMac } from '../ui/platform.ts';
import { useDark, usePageVisible } from '../ui/scheme.ts';
import { attempt } from '../ui/toasts.tsx';
import { attachTerminal, currentTheme, fontLoaded } from './xterm.ts';

/** The most that a reference may hold. The end of a long selection says the most. */
const MAX_SELECTION_CHARS = 20_000;

type Attached = ReturnType<typeof attachTerminal>;

/** Ctrl and a letter belong to the shell, so elsewhere than on a Mac these take Shift too. */
const keysFor = (letter: string) => (isMac ? `Mod+${letter}` : `Mod+Shift+${letter}`);

/** In a sandbox's output `localhost` is the sandbox, not this computer. */
async function openLink(id: string, link: string): Promise<void> {
  const url = new URL(link);
  if (!/^https?:$/.test(url.protocol)) return;
  if (['localhost', '127.0.0.1', '0.0.0.0', '[::1]'].includes(url.hostname)) {
    url.host = new URL(await api.preview.expose.mutate({ id, port: Number(url.port || 80) })).host;
  }
  window.open(url, '_blank', 'noopener');
}

export default function Screen({
  sessionId,
  terminal,
  summons,
}: {
  sessionId: string;
  terminal: string;
  summons: number;
}) {
  use(fontLoaded);
  const host = useRef<HTMLDivElement>(null);
  const [attached, setAttached] = useState<Attached>();
  const [finding, setFinding] = useState(false);
  const [selected, setSelected] = useState(false);
  const visible = usePageVisible();
  const dark = useDark();

  // A hidden page draws too slowly to keep up, and would hold the program back.
  useEffect(() => {
    if (!visible || !host.current) return;
    const made = attachTerminal(host.current, terminal, (link) => attempt(() => openLink(sessionId, link)));
    made.xterm.attachCustomKeyEventHandler((event) => {
      // Left to the browser, this is a paste event, which xterm takes without any permission.
      if (matchesKeys(keysFor('V'), event)) return false;
      const [copy, find] = [matchesKeys(keysFor('C'), event), matchesKeys(keysFor('F'), event)];
      if (!copy && !find) return true;
      event.preventDefault();
      if (find) setFinding(true);
      else if (event.type === 'keydown') document.execCommand('copy');
      return false;
    });
    made.xterm.onSelectionChange(() => setSelected(made.xterm.hasSelection()));
    setAttached(made);
    return made.dispose;
  }, [visible, terminal, sessionId]);

  // biome-ignore lint/correctness/useExhaustiveDependencies: the theme's values change with `dark`
  useEffect(() => {
    if (attached) attached.xterm.options.theme = currentTheme();
  }, [attached, dark]);

  const answered = useRef(0);
  useEffect(() => {
    if (!attached || summons === answered.current) return;
    answered.current = summons;
    attached.xterm.focus();
  }, [attached, summons]);

  function addToChat() {
    const text = attached?.xterm.getSelection().slice(-MAX_SELECTION_CHARS);
    if (text) addToDraft(sessionId, { kind: 'output', from: 'Terminal', text });
    attached?.xterm.clearSelection();
  }

  const actions = [
    {
      title: 'Copy',
      icon: Copy,
      run: () => navigator.clipboard.writeText(attached?.xterm.getSelection() ?? ''),
    },
    {
      title: 'Paste',
      icon: ClipboardPaste,
      run: async () => attached?.xterm.paste(await navigator.clipboard.readText()),
    },
    { title: 'Add to chat', icon: MessageSquarePlus, run: addToChat },
    { title: 'Find', icon: Search, run: () => setFinding(true) },
  ];
  useCommands([
    {
      id: 'terminal.addToChat',
      title: "Add the terminal's selection to the chat",
      group: 'Terminal',
      icon: MessageSquarePlus,
      disabled: !selected,
      run: addToChat,
    },
    {
      id: 'terminal.find',
      title: 'Find in the terminal',
      group: 'Terminal',
      icon: Search,
      run: () => setFinding(true),
    },
  ]);

  return (
    <div className="pane terminal-screen">
      <ContextMenu.Root>
        <ContextMenu.Trigger asChild>
          <div ref={host} className="pane" />
        </ContextMenu.Trigger>
        <ContextMenu.Portal>
          <ContextMenu.Content className="menu">
            {actions.map(({ title, icon: Icon, run }) => (
              <ContextMenu.Item key={title} className="menu-item" onSelect={() => attempt(run)}>
                <Icon aria-hidden />
                {title}
              </ContextMenu.Item>
            ))}
          </ContextMenu.Content>
        </ContextMenu.Portal>
      </ContextMenu.Root>
      {selected && !finding && (
        <Button small className="terminal-add" icon={MessageSquarePlus} onClick={addToChat}>
          Add to chat
        </Button>
      )}
      {finding && attached && <FindBar attached={attached} onClose={() => setFinding(false)} />}
    </div>
  );
}

function FindBar({ attached: { xterm, search }, onClose }: { attached: Attached; onClose(): void }) {
  const [text, setText] = useState('');
  const [missing, setMissing] = useState(false);
  function close() {
    onClose();
    xterm.focus();
  }
  return (
    <search className="terminal-find row">
      <Input
        autoFocus
        aria-label="Find in the terminal"
        aria-invalid={missing}
        placeholder="Find"
        value={text}
        onChange={(next) => {
          setText(next);
          setMissing(!search.findPrevious(next, { incremental: true }) && next !== '');
        }}
        onKeyDown={({ key, shiftKey }) => {
          if (key === 'Escape') close();
          if (key === 'Enter') search[shiftKey ? 'findNext' : 'findPrevious'](text);
        }}
      />
      <IconButton icon={ArrowUp} label="Previous match" onClick={() => search.findPrevious(text)} />
      <IconButton icon={ArrowDown} label="Next match" onClick={() => search.findNext(text)} />
      <IconButton icon={X} label="Close find" onClick={close} />
    </search>
  );
}
