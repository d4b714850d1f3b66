import {
  Bug,
  Code,
  File,
  type LucideIcon,
  MessageSquare,
  MousePointerClick,
  Paperclip,
  SquareTerminal,
  X,
} from 'lucide-react';
import { Popover } from 'radix-ui';
import type { ReactNode } from 'react';
import type { Attachment } from '../../src-main/model/message.ts';
import type { Reference } from '../../src-main/model/references.ts';
import { openFile } from '../files/open.ts';
import { usePicture } from '../markdown/picture.ts';
import { Button } from '../ui/Button.tsx';
import { formatBytes } from '../ui/format.ts';

const baseName = (path: string) => path.split('/').at(-1);

function faceOf(reference: Reference): {
  icon: LucideIcon;
  label: string;
  detail: (string | undefined)[];
  line?: number;
} {
  switch (reference.kind) {
    case 'file':
      return { icon: File, label: `${baseName(reference.path)}`, detail: [reference.path] };
    case 'code': {
      const { path, startLine, endLine, text } = reference;
      const lines = startLine === endLine ? startLine : `${startLine}–${endLine}`;
      return { icon: Code, label: `${baseName(path)}:${lines}`, detail: [text], line: startLine };
    }
    case 'comment': {
      const { path, line, code, comment } = reference;
      return {
        icon: MessageSquare,
        label: `${baseName(path)}:${line} ${comment}`,
        detail: [code, comment],
        line,
      };
    }
    case 'element': {
      const { component, selector, source, snippet } = reference;
      const tag = /^<([\w-]+)/.exec(snippet)?.[1] ?? selector;
      return {
        icon: MousePointerClick,
        label: component ? `${tag} in ${component}` : tag,
        detail: [selector, source, snippet],
      };
    }
    case 'output':
      return { icon: SquareTerminal, label: reference.from, detail: [reference.text] };
    case 'error': {
      const { message, route, clicks, logs } = reference;
      return {
        icon: Bug,
        label: message.split('\n', 1)[0] ?? '',
        detail: [message, route, clicks.join('\n'), logs],
      };
    }
  }
}

function Chip({
  face,
  label,
  onRemove,
  children,
}: {
  face: ReactNode;
  label: string;
  onRemove?(): void;
  children: ReactNode;
}) {
  return (
    <li className="chip">
      <Popover.Root>
        <Popover.Trigger className="row">
          {face}
          <span className="truncate">{label}</span>
        </Popover.Trigger>
        <Popover.Portal>
          <Popover.Content
            className="popover chip-detail stack"
            aria-label={label}
            side="top"
            align="start"
            sideOffset={6}
            collisionPadding={8}
          >
            {children}
          </Popover.Content>
        </Popover.Portal>
      </Popover.Root>
      {onRemove && (
        <button type="button" className="chip-remove" aria-label={`Remove ${label}`} onClick={onRemove}>
          <X aria-hidden />
        </button>
      )}
    </li>
  );
}

function AttachmentChip({
  id,
  attachment,
  onRemove,
}: {
  id: string;
  attachment: Attachment;
  onRemove?(): void;
}) {
  const { data: url } = usePicture(
    '/api/attachment',
    { id, attachment: attachment.id },
    attachment.image !== null,
  );
  return (
    <Chip
      face={url ? <img src={url} alt="" /> : <Paperclip aria-hidden />}
      label={attachment.name}
      onRemove={onRemove}
    >
      {url && <img src={url} alt={attachment.name} />}
      <p className="muted small">{formatBytes(attachment.size)} · A copy is kept with this session.</p>
    </Chip>
  );
}

interface Props {
  id: string;
  references: Reference[];
  attachments: Attachment[];
  onRemove?(what: Reference | Attachment): void;
}

/** What goes with a message. Each opens to show exactly what is sent. */
export function Chips({ id, references, attachments, onRemove }: Props) {
  if (references.length + attachments.length === 0) return null;
  return (
    <ul className="chips" aria-label={onRemove ? 'Goes with the message' : 'Sent with the message'}>
      {references.map((reference) => {
        const { icon: Icon, label, detail, line } = faceOf(reference);
        return (
          <Chip
            key={JSON.stringify(reference)}
            face={<Icon aria-hidden />}
            label={label}
            onRemove={onRemove && (() => onRemove(reference))}
          >
            <pre>{detail.filter(Boolean).join('\n\n')}</pre>
            {'path' in reference && (
              <Popover.Close asChild>
                <Button small onClick={() => openFile(id, reference.path, line)}>
                  Open the file
                </Button>
              </Popover.Close>
            )}
          </Chip>
        );
      })}
      {attachments.map((attachment) => (
        <AttachmentChip
          key={attachment.id}
          id={id}
          attachment={attachment}
          onRemove={onRemove && (() => onRemove(attachment))}
        />
      ))}
    </ul>
  );
}
