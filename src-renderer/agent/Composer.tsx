import type { ComponentType } from 'react';
import type { Choice } from '../../src-main/model/message.ts';
import './composer.css';
import { useMutation } from '@tanstack/react-query';
import { ArrowUp, Paperclip, Square } from 'lucide-react';
import { type KeyboardEvent, useEffect, useLayoutEffect, useRef, useState } from 'react';
import { api, type Session } from '../api/client.ts';
import { problemOf } from '../api/problem.ts';
import { runCommand, useCommands } from '../commands/registry.ts';
import {
  addToDraft,
  changeDraft,
  type Draft,
  EMPTY_DRAFT,
  useDraft,
  useFocusRequests,
} from '../draft/draft.ts';
import { Button, IconButton } from '../ui/Button.tsx';
import { formatBytes } from '../ui/format.ts';
import { ProblemNotice } from '../ui/states.tsx';
import { attempt } from '../ui/toasts.tsx';
import { AgentMenu } from './AgentMenu.tsx';
import { useUploads } from './actions.tsx';
import { Chips } from './Chips.tsx';
import { useMentions } from './mentions.tsx';
import { allowNotifications } from './notifications.ts';
import type { ChatView, Models } from './useChat.ts';

/** What another feature's button beside Send is told. */
export interface BesideSendProps extends Pick<Props, 'session' | 'models'> {
  choice: Choice;
  disabled: boolean;
}

interface Props {
  BesideSend: ComponentType<BesideSendProps>;
  session: Session;
  chat: ChatView;
  models: Models;
  onFiles(files: Iterable<File>): void;
  onSent(): void;
}

export function Composer({ session, chat, models, onFiles, onSent, BesideSend }: Props) {
  const { id } = session;
  const [draft] = useDraft(id);
  const box = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const [caret, setCaret] = useState(0);
  const uploading = useUploads((uploads) => Boolean(uploads[id]));
  const working = chat.startedAt !== null;
  const empty = !draft.text.trim() && draft.references.length + draft.attachments.length === 0;

  const sending = useMutation({
    mutationFn: ({ attachments, ...rest }: Draft) =>
      api.agent.send.mutate({ id, ...rest, attachments: attachments.map((each) => each.id) }),
    onSuccess: onSent,
    // What could not be sent comes back, ahead of whatever was typed since.
    onError: (_error, sent) =>
      changeDraft(id, (now) => ({
        text: [sent.text, now.text].filter(Boolean).join('\n'),
        references: [...sent.references, ...now.references],
        attachments: [...sent.attachments, ...now.attachments],
      })),
  });
  function send() {
    if (empty || uploading) return;
    allowNotifications();
    changeDraft(id, () => EMPTY_DRAFT);
    sending.mutate(draft);
  }
  const stop = () => attempt(() => api.agent.stop.mutate({ id }));
  const pickFiles = () => picker.current?.click();

  const mentions = useMentions(session, draft.text, caret, (path, start) => {
    const name = `${path} `;
    box.current?.setRangeText(name, start, caret, 'end');
    changeDraft(id, () => ({ text: box.current?.value ?? '' }));
    setCaret(start + name.length);
    addToDraft(id, { kind: 'file', path });
  });

  function onKeyDown(event: KeyboardEvent) {
    // The Enter that ends an input method's word is not for Berth.
    if (event.nativeEvent.isComposing) return;
    if (mentions.onKey(event)) event.preventDefault();
    else if (event.key === 'Enter' && !event.shiftKey) {
      event.preventDefault();
      send();
    } else if (event.key === 'Escape' && working) void stop();
  }

  useLayoutEffect(() => {
    if (!box.current) return;
    box.current.style.height = 'auto';
    if (draft.text) box.current.style.height = `${box.current.scrollHeight}px`;
  }, [draft.text]);
  // A frame later, because the pane may only just be opening.
  useEffect(() => useFocusRequests.subscribe(() => requestAnimationFrame(() => box.current?.focus())), []);
  useCommands([
    {
      id: 'agent.stop',
      title: 'Stop the agent',
      group: 'Agent',
      icon: Square,
      keys: 'Mod+.',
      disabled: !working,
      run: stop,
    },
    { id: 'agent.attach', title: 'Attach a file', group: 'Agent', icon: Paperclip, run: pickFiles },
  ]);

  const problem = sending.error && problemOf(sending.error);
  return (
    <div className="composer-area stack">
      {problem && (
        <div className="stack chat-refusal">
          <ProblemNotice problem={problem} />
          <div className="row">
            {problem.fix?.includes('Settings') && (
              <Button onClick={() => [sending.reset(), runCommand('app.settings')]}>Open Settings</Button>
            )}
            <Button onClick={send}>Send again</Button>
          </div>
        </div>
      )}
      <div className="composer">
        {mentions.list}
        <Chips
          id={id}
          references={draft.references}
          attachments={draft.attachments}
          onRemove={(gone) => {
            changeDraft(id, ({ references, attachments }) => ({
              references: references.filter((each) => each !== gone),
              attachments: attachments.filter((each) => each !== gone),
            }));
            box.current?.focus();
          }}
        />
        <textarea
          ref={box}
          rows={2}
          aria-label="Message"
          aria-autocomplete="list"
          {...mentions.aria}
          placeholder={working ? 'Queue a message' : 'Ask for a change. @ mentions a file.'}
          value={draft.text}
          onChange={({ target }) => {
            changeDraft(id, () => ({ text: target.value }));
            setCaret(target.selectionStart);
          }}
          onSelect={({ currentTarget }) => setCaret(currentTarget.selectionStart)}
          onKeyDown={onKeyDown}
          onPaste={(event) => {
            const { files, types } = event.clipboardData;
            // Office programs copy text together with a picture of it.
            if (files.length === 0 || (types.includes('text/plain') && types.includes('text/html'))) return;
            event.preventDefault();
            onFiles(files);
          }}
        />
        <div className="composer-bar row">
          <IconButton
            small
            icon={Paperclip}
            busy={uploading}
            label={`Attach files, up to ${formatBytes(models.attachments.maxBytes)} each`}
            onClick={pickFiles}
          />
          <input
            ref={picker}
            type="file"
            multiple
            hidden
            onChange={({ target }) => {
              onFiles(target.files ?? []);
              target.value = '';
            }}
          />
          <AgentMenu session={session} chat={chat} models={models} />
          <span className="grow" />
          {!working && !session.helperOf && (
            <BesideSend session={session} choice={chat.choice} models={models} disabled={uploading} />
          )}
          {working && (
            <IconButton className="composer-stop" icon={Square} label="Stop" keys="Mod+." onClick={stop} />
          )}
          {!(working && empty) && (
            <IconButton
              variant="primary"
              icon={ArrowUp}
              label={working ? 'Queue' : 'Send'}
              disabled={empty || uploading}
              onClick={send}
            />
          )}
        </div>
      </div>
    </div>
  );
}
