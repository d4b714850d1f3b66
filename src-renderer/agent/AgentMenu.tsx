import { useMutation } from '@tanstack/react-query';
import { ChevronDown, Download, Settings, ShieldQuestion } from 'lucide-react';
import type { Choice } from '../../src-main/model/message.ts';
import { api, type Session } from '../api/client.ts';
import { runCommand, useCommands } from '../commands/registry.ts';
import { Button } from '../ui/Button.tsx';
import { Menu, MenuItem, MenuSeparator } from '../ui/Menu.tsx';
import { attempt } from '../ui/toasts.tsx';
import { installAgent } from './actions.tsx';
import { answererOf, type ChatView, type Models } from './useChat.ts';

/** A hosted server lists hundreds. Settings has them all. */
const MAX_MODELS = 12;

/** Chooses the session's agent and model. */
export function AgentMenu({ session, chat, models }: { session: Session; chat: ChatView; models: Models }) {
  const { id } = session;
  const { agent, model } = answererOf(models, chat.choice);
  const listed = useMutation({ mutationFn: () => api.agent.models.list.mutate({ url: models.url }) });
  const names = [...new Set([models.model, model, ...(listed.data ?? [])])]
    .filter(Boolean)
    .slice(0, MAX_MODELS);
  const choose = (change: Choice) =>
    attempt(() => api.agent.choose.mutate({ id, choice: { ...chat.choice, ...change } }));
  const allowed = chat.allowed?.network === session.networkNow;
  const askAgain = () => attempt(() => api.agent.askAgain.mutate({ id }));
  const install = () => attempt(() => agent && installAgent(session, agent));
  const builtIn = agent === models.choices[0];
  const group = 'Agent';
  useCommands([
    {
      id: 'agent.install',
      title: `Install ${agent?.name} in this session`,
      group,
      icon: Download,
      disabled: !agent?.install,
      run: install,
    },
    {
      id: 'agent.askAgain',
      title: 'Ask before commands again',
      group,
      icon: ShieldQuestion,
      disabled: !allowed,
      run: askAgain,
    },
    ...models.choices.map((each) => ({
      id: `agent.choose.${each.id}`,
      title: `Use the agent ${each.name}`,
      group,
      disabled: each === agent,
      run: () => choose({ agent: each.id }),
    })),
  ]);
  const label = [!builtIn && agent?.name, agent?.needsModel && (model || 'No model')]
    .filter(Boolean)
    .join(' · ');
  const list = () => models.url && !listed.isPending && listed.mutate();
  return (
    <Menu
      align="start"
      trigger={
        <Button
          small
          variant="ghost"
          className="agent-choice"
          aria-label={`Agent and model: ${label}`}
          onPointerDown={list}
          onKeyDown={({ key }) => key !== 'Tab' && list()}
        >
          <span className="truncate">{label}</span>
          <ChevronDown aria-hidden />
        </Button>
      }
    >
      <div className="menu-label">Agent</div>
      {models.choices.map((each, index) => (
        <MenuItem
          key={each.id}
          checked={each === agent}
          hint={index === 0 ? 'Built in, made for small models' : 'Runs inside the sandbox'}
          onSelect={() => choose({ agent: each.id })}
        >
          {each.name}
        </MenuItem>
      ))}
      {models.url && names.length > 0 && (
        <>
          <MenuSeparator />
          <div className="menu-label">Model</div>
          {names.map((name) => (
            <MenuItem
              key={name}
              checked={name === model}
              onSelect={() => choose({ model: name === models.model ? undefined : name })}
            >
              {name}
            </MenuItem>
          ))}
        </>
      )}
      <MenuSeparator />
      {agent?.install && (
        <MenuItem icon={Download} onSelect={install}>
          Install {agent.name}…
        </MenuItem>
      )}
      {allowed && (
        <MenuItem icon={ShieldQuestion} onSelect={askAgain}>
          Ask before commands again
        </MenuItem>
      )}
      <MenuItem icon={Settings} keys="Mod+," onSelect={() => runCommand('app.settings')}>
        Models and agents…
      </MenuItem>
    </Menu>
  );
}
