import './ways.css';
import { useQuery } from '@tanstack/react-query';
import { Plus, X } from 'lucide-react';
import { useState } from 'react';
import type { MAX_WAYS, MIN_WAYS } from '../../src-main/model/comparison.ts';
import type { Choice } from '../../src-main/model/message.ts';
import { allowNotifications } from '../agent/notifications.ts';
import { answererOf, type Models } from '../agent/useChat.ts';
import { api } from '../api/client.ts';
import { changeDraft, EMPTY_DRAFT, useDraft } from '../draft/draft.ts';
import { Button, IconButton } from '../ui/Button.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { Field, Input, Select, TextArea } from '../ui/form.tsx';
import { count } from '../ui/format.ts';
import { showCompare } from './mode.ts';

const LEAST: typeof MIN_WAYS = 2;
const MOST: typeof MAX_WAYS = 4;
const EXAMPLES = ['Keep it minimal', 'Be bold', 'Design for a phone first', 'Change as little as you can'];

export function WaysDialog({ id, models, choice }: { id: string; models: Models; choice: Choice }) {
  const [draft] = useDraft(id);
  const { agent, model } = answererOf(models, choice);
  const plain = () => ({ key: crypto.randomUUID(), agent: agent?.id ?? '', model, instruction: '' });
  const [ways, setWays] = useState(() => [plain(), plain()]);
  const { data: listed = [] } = useQuery({
    queryKey: ['ways', 'models', models.url],
    queryFn: () => api.agent.models.list.mutate({ url: models.url }),
    enabled: Boolean(models.url),
    gcTime: 0,
  });
  const modelChoices = [...new Set([model, ...listed])]
    .filter(Boolean)
    .map((value) => ({ value, label: value }));
  const agentChoices = models.choices.map((each) => ({ value: each.id, label: each.name }));
  const extras = draft.references.length + draft.attachments.length;

  async function send() {
    allowNotifications();
    await api.ways.start.mutate({
      id,
      ...draft,
      attachments: draft.attachments.map((each) => each.id),
      ways: ways.map(({ agent, model, instruction }) => ({
        agent,
        model: model || undefined,
        instruction: instruction.trim() || undefined,
      })),
    });
    changeDraft(id, () => EMPTY_DRAFT);
    showCompare(id, 'ways');
  }
  const add = (
    <Button
      variant="ghost"
      icon={Plus}
      disabled={ways.length >= MOST}
      onClick={() => setWays([...ways, plain()])}
    >
      Add a way
    </Button>
  );

  return (
    <Dialog
      wide
      title="Send several ways"
      description="Each way works in its own copy of this session. You compare the running apps and keep one."
      aside={add}
      action={{ label: `Send ${ways.length} ways`, run: send, disabled: !draft.text.trim() && extras === 0 }}
    >
      <Field
        label="Message"
        hint={extras > 0 ? `With the ${count(extras, 'item')} that you added in the chat.` : undefined}
      >
        <TextArea
          value={draft.text}
          placeholder="Ask for a change"
          onChange={(text) => changeDraft(id, () => ({ text }))}
        />
      </Field>
      <div className="way-plans">
        {['', 'Extra instruction', 'Agent', 'Model'].map((heading) => (
          <span key={heading} className="field-label" aria-hidden>
            {heading}
          </span>
        ))}
        {ways.map((way, index) => {
          const letter = String.fromCharCode(65 + index);
          const change = (more: Partial<typeof way>) =>
            setWays(ways.map((each) => (each === way ? { ...way, ...more } : each)));
          const needsModel = models.choices.find((each) => each.id === way.agent)?.needsModel;
          return (
            <div key={way.key}>
              <span className="way-mark" data-way={letter} aria-hidden>
                {letter}
              </span>
              <Input
                aria-label={`Instruction of way ${letter}`}
                placeholder={`Such as “${EXAMPLES[index]}”`}
                value={way.instruction}
                onChange={(instruction) => change({ instruction })}
              />
              <Select
                label={`Agent of way ${letter}`}
                value={way.agent}
                choices={agentChoices}
                onChange={(agent) => change({ agent })}
              />
              <Select
                label={`Model of way ${letter}`}
                placeholder={needsModel ? 'No model' : 'Its own'}
                value={needsModel ? way.model : ''}
                choices={modelChoices}
                disabled={!needsModel || modelChoices.length === 0}
                onChange={(model) => change({ model })}
              />
              <IconButton
                icon={X}
                label={`Remove way ${letter}`}
                disabled={ways.length <= LEAST}
                onClick={() => setWays(ways.filter((each) => each !== way))}
              />
            </div>
          );
        })}
      </div>
    </Dialog>
  );
}
