import type { ComponentType } from 'react';
import type { BesideSendProps } from './Composer.tsx';
import './agent.css';
import { ArrowDown, GitCompareArrows, MessageSquare, RotateCw, Undo2 } from 'lucide-react';
import { type DragEvent, useEffect, useRef, useState } from 'react';
import { api, type Session } from '../api/client.ts';
import { problemOf } from '../api/problem.ts';
import { AgentAtWork, Now } from '../checkpoints/Timeline.tsx';
import { useCommands } from '../commands/registry.ts';
import { focusComposer } from '../draft/draft.ts';
import { Button, IconButton, Spinner } from '../ui/Button.tsx';
import { formatBytes } from '../ui/format.ts';
import { ProblemState } from '../ui/states.tsx';
import { attempt } from '../ui/toasts.tsx';
import { attach, reviewTurn, undoTurn } from './actions.tsx';
import { ChatRow } from './ChatRow.tsx';
import { Composer } from './Composer.tsx';
import { Intro } from './Intro.tsx';
import { Queued } from './Queued.tsx';
import { formatDuration } from './TurnEnd.tsx';
import { answererOf, useChat, useModels } from './useChat.ts';

const AT_END_PX = 80;

function Working({ since, label }: { since: number; label: string }) {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return (
    <div className="chat-working row">
      <Spinner />
      {label}
      <span aria-hidden>· {formatDuration(now - since)}</span>
    </div>
  );
}

/** Fetches older rows as it nears the view. It is keyed by the first row, so each page is asked for once. */
function Older({ load }: { load(): Promise<void> }) {
  const element = useRef<HTMLButtonElement>(null);
  const [first] = useState(() => load);
  useEffect(() => {
    const root = element.current?.closest('.chat-scroll');
    const near = new IntersectionObserver(
      (entries) => {
        if (!entries.some(({ isIntersecting }) => isIntersecting)) return;
        near.disconnect();
        void attempt(first);
      },
      { root, rootMargin: '600px' },
    );
    if (element.current) near.observe(element.current);
    return () => near.disconnect();
  }, [first]);
  return (
    <Button ref={element} small variant="ghost" className="chat-older" onClick={() => attempt(load)}>
      Show earlier messages
    </Button>
  );
}

export function ChatPane({
  session,
  BesideSend,
}: {
  session: Session;
  BesideSend: ComponentType<BesideSendProps>;
}) {
  const { id } = session;
  const scroller = useRef<HTMLDivElement>(null);
  const atEnd = useRef(true);
  const [away, setAway] = useState(false);
  const [dropping, setDropping] = useState(false);
  const { chat, failure, loadOlder } = useChat(id, atEnd);
  const models = useModels();

  const working = Boolean(chat?.startedAt);
  const latest = chat?.rows.findLast(({ kind }) => kind !== 'preview' && kind !== 'checkpoint');
  const end = !working && latest?.kind === 'end' ? latest : undefined;
  const group = 'Agent';
  useCommands([
    {
      id: 'agent.write',
      title: 'Write to the agent',
      group,
      icon: MessageSquare,
      keys: 'Mod+Alt+L',
      inTerminal: true,
      run: focusComposer,
    },
    {
      id: 'agent.review',
      title: 'Review the last turn',
      group,
      icon: GitCompareArrows,
      run: () => reviewTurn(id),
    },
    {
      id: 'agent.undo',
      title: 'Undo the last turn',
      group,
      icon: Undo2,
      disabled: !end?.files,
      run: () => end && undoTurn(id, end.seq, end.files),
    },
    {
      id: 'agent.retry',
      title: 'Retry the last turn',
      group,
      icon: RotateCw,
      disabled: !end || end.outcome === 'done',
      run: () => api.agent.retry.mutate({ id }),
    },
  ]);
  if (failure && !chat)
    return (
      <ProblemState
        problem={problemOf(failure)}
        actions={<Button onClick={() => location.reload()}>Reload</Button>}
      />
    );
  if (!chat || !models) return <div className="pane" />;

  const { agent, ready } = answererOf(models, chat.choice);
  const asking = chat.rows.some((row) => row.kind === 'tool' && row.status === 'asking');
  const toEnd = () => scroller.current?.scrollTo({ top: 0 });
  const addFiles = (files: Iterable<File>) => {
    for (const file of files) void attempt(() => attach(id, file, models.attachments));
  };
  const onDrag = (event: DragEvent) => {
    if (!event.dataTransfer.types.includes('Files')) return;
    event.preventDefault();
    setDropping(event.type === 'dragover');
    if (event.type === 'drop') addFiles(event.dataTransfer.files);
  };

  return (
    <section className="pane chat" aria-label="Chat" onDragOver={onDrag} onDragLeave={onDrag} onDrop={onDrag}>
      {!latest && <Intro session={session} ready={ready} />}
      <div className={latest ? 'pane' : undefined}>
        <div
          ref={scroller}
          className="chat-scroll"
          role="log"
          aria-label="Conversation"
          aria-busy={working && !asking}
          tabIndex={latest ? 0 : undefined}
          // The list is laid out from its end, so 0 is the end and it stays there as rows come.
          onScroll={({ currentTarget }) => setAway(!(atEnd.current = currentTarget.scrollTop > -AT_END_PX))}
        >
          <div className="chat-rows">
            {chat.more && <Older key={`before ${chat.rows[0]?.seq}`} load={loadOlder} />}
            <AgentAtWork value={working}>
              {chat.rows.map((row) => (
                <ChatRow
                  key={row.seq}
                  id={id}
                  row={row}
                  last={row === latest && working !== (row.kind === 'end')}
                  installable={row === end && agent?.install ? agent.name : undefined}
                />
              ))}
              <Now id={id} empty={!latest} />
            </AgentAtWork>
            {chat.startedAt && !asking && (
              <Working
                since={chat.startedAt}
                label={
                  session.state !== 'ready'
                    ? 'Starting the sandbox'
                    : chat.begun
                      ? 'Working'
                      : 'Getting ready'
                }
              />
            )}
          </div>
        </div>
        {away && (
          <IconButton
            variant={undefined}
            className="chat-to-end"
            icon={ArrowDown}
            label="Go to the latest"
            onClick={toEnd}
          />
        )}
      </div>
      <Queued id={id} queue={chat.queue} />
      <Composer
        session={session}
        chat={chat}
        models={models}
        onFiles={addFiles}
        onSent={toEnd}
        BesideSend={BesideSend}
      />
      {dropping && (
        <div className="chat-drop">Drop to attach, up to {formatBytes(models.attachments.maxBytes)} each</div>
      )}
    </section>
  );
}
