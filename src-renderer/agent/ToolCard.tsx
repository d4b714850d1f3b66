import {
  AppWindow,
  FileText,
  type LucideIcon,
  Pencil,
  Search,
  ShieldQuestion,
  SquareTerminal,
  Trash2,
  Wrench,
} from 'lucide-react';
import { lazy, Suspense } from 'react';
import { create } from 'zustand';
import type { Answer } from '../../src-main/agent/permissions.ts';
import type { RowOf } from '../../src-main/model/chat.ts';
import { api } from '../api/client.ts';
import { useCommands } from '../commands/registry.ts';
import { Button, Spinner, Tip } from '../ui/Button.tsx';
import { Output } from '../ui/Output.tsx';
import { attempt } from '../ui/toasts.tsx';
import { Fold } from './Fold.tsx';

const FileDiff = lazy(() => import('../git/FileDiff.tsx'));

const ICONS: Record<string, LucideIcon> = {
  read: FileText,
  edit: Pencil,
  move: Pencil,
  delete: Trash2,
  search: Search,
  execute: SquareTerminal,
  fetch: AppWindow,
};
const BADGES: Record<string, string> = { failed: 'Failed', denied: 'Denied', stopped: 'Stopped' };

/** Characters that are invisible, or that reorder text, are spelled out where the user approves something. */
const visible = (text: string) =>
  text.replace(/[^\P{Cc}\n\t]|\p{Cf}/gu, (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`);

/** The next question can appear under the pointer at once. The second half of a double press must not answer it. */
const DOUBLE_PRESS_MS = 500;
const useJustAnswered = create(() => false);

interface Props {
  id: string;
  row: RowOf<'tool'>;
}

function Diffs({ row }: Pick<Props, 'row'>) {
  return (
    <Suspense>
      {row.diffs.map((diff) => (
        <FileDiff key={diff.path} compact {...diff} />
      ))}
    </Suspense>
  );
}

function Question({ id, row }: Props) {
  const disabled = useJustAnswered();
  const answer = (answer: Answer) => () => {
    if (useJustAnswered.getState()) return;
    useJustAnswered.setState(true, true);
    setTimeout(() => useJustAnswered.setState(false, true), DOUBLE_PRESS_MS);
    return attempt(() => api.agent.answer.mutate({ id, seq: row.seq, answer }));
  };
  const answers = [
    { title: 'Allow once', keys: 'Mod+Alt+Y', run: answer('once') },
    { title: 'Allow for this session', run: answer('session') },
    { title: 'Deny', keys: 'Mod+Alt+X', run: answer('deny') },
  ];
  useCommands(
    answers.map((each) => ({
      ...each,
      id: `agent.answer.${row.seq}.${each.title}`,
      group: 'Agent',
      icon: ShieldQuestion,
      noRepeat: true,
    })),
  );
  return (
    <section className="chat-question stack" aria-label="The agent asks">
      <h3 className="row">
        <ShieldQuestion aria-hidden />
        {row.action === 'execute' ? 'Run this command?' : 'Allow this?'}
      </h3>
      <pre className="chat-command">{visible([row.title, row.input].filter(Boolean).join('\n'))}</pre>
      <Diffs row={row} />
      <div className="row wrap">
        {answers.map(({ title, keys, run }, index) => (
          <Tip
            key={title}
            keys={keys}
            text={index === 1 ? 'Stop asking for this kind of action here' : title}
          >
            <Button
              variant={index === 0 ? 'primary' : undefined}
              disabled={disabled}
              onClick={({ detail: clicks }) => clicks < 2 && run()}
            >
              {title}
            </Button>
          </Tip>
        ))}
      </div>
    </section>
  );
}

export function ToolCard({ id, row }: Props) {
  const { action, title, status, output, diffs } = row;
  if (status === 'asking') return <Question id={id} row={row} />;
  if (status === 'done' && diffs.length > 0) return <Diffs row={row} />;
  const Icon = ICONS[action] ?? Wrench;
  const busy = status === 'pending' || status === 'running';
  const command = action === 'execute';
  return (
    <Fold
      icon={busy ? <Spinner /> : <Icon aria-hidden />}
      label={command ? <code>{title}</code> : title}
      aside={
        BADGES[status] && (
          <span className={status === 'failed' ? 'badge danger' : 'badge'}>{BADGES[status]}</span>
        )
      }
      open={command && status !== 'denied' && output.trim() !== ''}
    >
      {output.trim() ? (
        <Output text={output} label={`Output ${row.seq} of ${title.slice(0, 60)}`} />
      ) : (
        command && <pre className="chat-command">{title}</pre>
      )}
    </Fold>
  );
}
