import './agent.css';
import { useQuery } from '@tanstack/react-query';
import { Pencil, Plus, Trash2 } from 'lucide-react';
import { useState } from 'react';
import { trpc } from '../api/client.ts';
import { problemOf } from '../api/problem.ts';
import { Button, IconButton } from '../ui/Button.tsx';
import { Dialog, openDialog } from '../ui/Dialog.tsx';
import { Field, Input, Select, TextArea } from '../ui/form.tsx';
import { ProblemNotice } from '../ui/states.tsx';
import { attempt, toast } from '../ui/toasts.tsx';
import { ModelSettings, saveSettings } from './ModelSettings.tsx';
import type { Models } from './useChat.ts';

type Agent = Models['agents'][number];

function AgentDialog({ agents, known }: { agents: Agent[]; known?: Agent }) {
  const [agent, setAgent] = useState(
    () => known ?? { id: crypto.randomUUID(), name: '', command: '', install: '' },
  );
  const all = known ? agents.map((each) => (each === known ? agent : each)) : [...agents, agent];
  return (
    <Dialog
      title={known ? 'Edit the agent' : 'Add an agent'}
      description="Any agent that speaks the Agent Client Protocol. It runs inside each session's sandbox."
      action={{ label: 'Save', run: () => saveSettings({ agents: all }) }}
    >
      <Field label="Name">
        <Input value={agent.name} onChange={(name) => setAgent({ ...agent, name })} />
      </Field>
      <Field
        label="Command"
        hint="It finds your model at $BERTH_MODEL_URL and $OPENAI_BASE_URL, even offline."
      >
        <TextArea
          mono
          placeholder="my-agent --acp"
          value={agent.command}
          onChange={(command) => setAgent({ ...agent, command })}
        />
      </Field>
      <Field
        label="Installation"
        hint="Optional. Berth offers to add it to the setup of a session that lacks the agent."
      >
        <TextArea
          mono
          placeholder="npm install --global my-agent"
          value={agent.install}
          onChange={(install) => setAgent({ ...agent, install })}
        />
      </Field>
    </Dialog>
  );
}

export default function AgentSettings() {
  const { data: models, error, refetch } = useQuery(trpc.agent.models.settings.queryOptions());
  if (error)
    return (
      <ProblemNotice
        problem={problemOf(error)}
        actions={<Button onClick={() => refetch()}>Try again</Button>}
      />
    );
  if (!models) return null;
  const { agents, choices } = models;
  const edit = (known?: Agent) => openDialog(<AgentDialog agents={agents} known={known} />);
  async function remove(gone: Agent) {
    await saveSettings({
      agents: agents.filter((each) => each !== gone),
      ...(models?.agent === gone.id && { agent: choices[0]?.id }),
    });
    toast(`Removed ${gone.name}.`, { label: 'Undo', run: () => saveSettings({ agents }) });
  }
  return (
    <>
      <ModelSettings models={models} />
      <section className="stack agent-section" aria-label="Agents">
        <div className="row">
          <h3 className="grow">Agents</h3>
          <Button icon={Plus} onClick={() => edit()}>
            Add an agent
          </Button>
        </div>
        <div className="agent-grid">
          <Field label="Usual agent" hint="A session can choose another, below its message box.">
            <Select
              label="Usual agent"
              value={models.agent}
              choices={choices.map(({ id, name }) => ({ value: id, label: name }))}
              onChange={(agent) => attempt(() => saveSettings({ agent }))}
            />
          </Field>
        </div>
        {agents.map((agent) => (
          <div key={agent.id} className="chat-card row">
            <span>{agent.name}</span>
            <code className="grow truncate muted">{agent.command}</code>
            <IconButton small icon={Pencil} label={`Edit ${agent.name}`} onClick={() => edit(agent)} />
            <IconButton
              small
              icon={Trash2}
              label={`Remove ${agent.name}`}
              onClick={() => attempt(() => remove(agent))}
            />
          </div>
        ))}
      </section>
    </>
  );
}
