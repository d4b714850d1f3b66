import { Clock, Pencil, X } from 'lucide-react';
import { api } from '../api/client.ts';
import { changeDraft, focusComposer } from '../draft/draft.ts';
import { Button, IconButton } from '../ui/Button.tsx';
import { attempt } from '../ui/toasts.tsx';
import type { ChatView } from './useChat.ts';

/** The messages that wait for their turn. */
export function Queued({ id, queue }: { id: string; queue: ChatView['queue'] }) {
  if (queue.length === 0) return null;
  return (
    <ul className="chat-queue" aria-label="Queued messages">
      {queue.map(({ messageId, text, references, attachments, held }) => {
        const withdraw = () => api.agent.withdraw.mutate({ id, messageId });
        const edit = async () => {
          await withdraw();
          changeDraft(id, (draft) => ({
            text: `${text}\n${draft.text}`.trim(),
            references: references.concat(draft.references),
            attachments: attachments.concat(draft.attachments),
          }));
          focusComposer();
        };
        return (
          <li key={messageId} className="row">
            <Clock aria-hidden />
            <span className="grow truncate">{text || 'No text'}</span>
            {held && (
              <Button small onClick={() => attempt(() => api.agent.release.mutate({ id, messageId }))}>
                Send now
              </Button>
            )}
            <IconButton small icon={Pencil} label="Edit this message" onClick={() => attempt(edit)} />
            <IconButton small icon={X} label="Remove this message" onClick={() => attempt(withdraw)} />
          </li>
        );
      })}
    </ul>
  );
}
