import { AppWindow, Brain, Circle, CircleCheck, CircleDot, Info } from 'lucide-react';
import { lazy, memo, Suspense } from 'react';
import type { ShownRow } from '../../src-main/model/chat.ts';
import { remember } from '../api/remembered.ts';
import { ARTIFACT_FACES, showArtifact } from '../artifacts/hasArtifacts.ts';
import { Mark } from '../checkpoints/Timeline.tsx';
import { showTab } from '../navigation/navigation.ts';
import { Button } from '../ui/Button.tsx';
import { Chips } from './Chips.tsx';
import { Fold } from './Fold.tsx';
import { ToolCard } from './ToolCard.tsx';
import { TurnEnd } from './TurnEnd.tsx';

const Markdown = lazy(() => import('../markdown/Markdown.tsx'));

const STEPS = {
  pending: { Icon: Circle, label: 'To do' },
  in_progress: { Icon: CircleDot, label: 'Under way' },
  completed: { Icon: CircleCheck, label: 'Done' },
};

interface Props {
  id: string;
  row: ShownRow;
  /** It is the end of the last turn, or is being written. */
  last: boolean;
  installable?: string;
}

function Content({ id, row, last, installable }: Props) {
  switch (row.kind) {
    case 'user':
      return (
        <>
          <Mark id={id} row={row} />
          <div className="chat-message stack">
            <Chips id={id} references={row.references} attachments={row.attachments} />
            {row.text && <p>{row.text}</p>}{' '}
          </div>
        </>
      );
    case 'checkpoint':
      return <Mark id={id} row={row} />;
    case 'text':
      return (
        <Suspense fallback={<p className="chat-plain">{row.text}</p>}>
          <Markdown sessionId={id} text={row.text} />
        </Suspense>
      );
    case 'thought':
      return (
        <Fold icon={<Brain aria-hidden />} label={last ? 'Reasoning…' : 'Reasoning'}>
          <p className="chat-plain fold-text">{row.text.trim()}</p>
        </Fold>
      );
    case 'tool':
      return <ToolCard id={id} row={row} />;
    case 'plan':
      return (
        <ol className="chat-card chat-plan" aria-label="Plan">
          {row.entries.map(({ text, status }, index) => {
            const { Icon, label } = STEPS[status];
            return (
              // biome-ignore lint/suspicious/noArrayIndexKey: a step has no identity but its place
              <li key={index} data-status={status}>
                <Icon role="img" aria-label={label} />
                {text}
              </li>
            );
          })}
        </ol>
      );
    case 'notice':
      return (
        <Fold className="chat-notice" icon={<Info aria-hidden />} label={row.text}>
          {row.detail && <p className="chat-plain fold-text">{row.detail}</p>}
        </Fold>
      );
    case 'preview': {
      const show = () => {
        remember(`${id}/preview/port`, row.port);
        showTab(id, 'preview');
      };
      return (
        <div className="chat-card row">
          <AppWindow aria-hidden />
          <span className="grow truncate">
            Preview ready<span className="muted"> · port {row.port}</span>
          </span>
          <Button small aria-label={`Show port ${row.port} in Preview`} onClick={show}>
            Show
          </Button>
        </div>
      );
    }
    case 'artifact': {
      const { icon: Icon } = ARTIFACT_FACES[row.type];
      return (
        <div className="chat-card row">
          <Icon aria-hidden />
          <span className="grow truncate">{row.title}</span>
          <Button small aria-label={`Open ${row.title}`} onClick={() => showArtifact(id, row.title)}>
            Open
          </Button>
        </div>
      );
    }
    case 'end':
      return <TurnEnd id={id} row={row} last={last} installable={installable} />;
  }
}

export const ChatRow = memo((props: Props) => (
  <div className="chat-row" data-kind={props.row.kind}>
    <Content {...props} />
  </div>
));
