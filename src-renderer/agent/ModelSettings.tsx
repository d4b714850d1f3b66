import { useMutation } from '@tanstack/react-query';
import { FlaskConical, List, Radar } from 'lucide-react';
import { useRef } from 'react';
import type { AgentSettings } from '../../src-main/model/agentSettings.ts';
import { api, type Outputs, queryClient, trpc } from '../api/client.ts';
import { problemOf } from '../api/problem.ts';
import { Button } from '../ui/Button.tsx';
import { Select } from '../ui/form.tsx';
import { count } from '../ui/format.ts';
import { Notice, ProblemNotice, Prose } from '../ui/states.tsx';
import { attempt } from '../ui/toasts.tsx';
import { SavedInput } from './SavedInput.tsx';
import { formatDuration } from './TurnEnd.tsx';
import type { Models } from './useChat.ts';

/** Below this, one file and its edit hardly fit together. */
const SMALL_CONTEXT_TOKENS = 16_000;

const current = () => queryClient.fetchQuery({ ...trpc.agent.models.settings.queryOptions(), staleTime: 0 });

let saved: Promise<unknown> = Promise.resolve();

/** Leaving a field saves it, and the click that left it must find it saved. */
function saveInOrder<T>(save: () => Promise<T>): Promise<T> {
  const saving = saved.then(save);
  saved = saving.catch(() => {});
  return saving;
}

export const saveSettings = (change: Partial<AgentSettings>) =>
  saveInOrder(() => api.agent.models.save.mutate(change).then(current));

const toNumber = (text: string) =>
  Number(text.replace(/[\s,_]/g, '').replace(/k$/i, '')) * (/k\s*$/i.test(text) ? 1024 : 1);

function Verdict({ tools, ms, context }: Outputs['agent']['models']['test']) {
  const small = context !== null && context < SMALL_CONTEXT_TOKENS;
  const said = {
    yes: 'The model calls tools.',
    'in-text': 'The model calls tools in plain text, which Berth understands.',
    no: 'The model answered, but did not call the tool. Choose one that is trained for tools; llama.cpp may need `--jinja`.',
  }[tools];
  return (
    <Notice tone={tools === 'no' || small ? 'warning' : undefined}>
      <Prose text={`${said} It took ${formatDuration(ms)}.`} />
      {context !== null && (
        <p className="muted">
          The server gives it {count(context, 'token')} of context.{' '}
          {small && (
            <Prose text="That is little. Raise it on the server: in the Ollama app under Settings, Context length; for `ollama serve`, with `OLLAMA_CONTEXT_LENGTH=32768`." />
          )}
        </p>
      )}
    </Notice>
  );
}

export function ModelSettings({ models }: { models: Models }) {
  const { url, model, fromEnvironment } = models;
  // As it was typed, so that a key for an address that was refused never goes to the one before it.
  const address = useRef(url);
  const finding = useMutation({ mutationFn: () => api.agent.models.find.mutate({}) });
  const listing = useMutation({
    mutationFn: () => saved.then(() => api.agent.models.list.mutate({ url: address.current })),
  });
  const testing = useMutation({ mutationFn: () => saved.then(() => api.agent.models.test.mutate()) });
  const save = (change: Partial<AgentSettings>) => {
    testing.reset();
    if (change.url !== undefined) {
      address.current = change.url;
      listing.reset();
    }
    return saveSettings(change);
  };
  const choices = (names: string[]) => names.map((name) => ({ value: name, label: name }));
  const setKey = (key: string) =>
    saveInOrder(() => api.agent.models.setKey.mutate({ url: address.current, key }));
  const failed = [finding, listing, testing]
    .filter(({ error }) => error)
    .sort((a, b) => b.submittedAt - a.submittedAt)[0];
  const where = models.keysInVault ? "the system's secret store" : 'a file that only you can read';

  return (
    <section className="stack" aria-label="Model">
      <div className="row">
        <h3 className="grow">Model</h3>
        <Button
          icon={Radar}
          busy={finding.isPending}
          disabled={fromEnvironment.url}
          onClick={() => finding.mutate()}
        >
          Find local servers
        </Button>
      </div>
      {models.problem && <Notice tone="danger">{models.problem}</Notice>}
      {finding.data?.length === 0 && (
        <Notice tone="warning">
          No server answers at the usual ports of Ollama, LM Studio, llama.cpp or vLLM. Start one, or enter
          its address.
        </Notice>
      )}
      {finding.data?.map((server) => (
        <div key={server.url} className="chat-card row agent-server">
          <span className="grow truncate">
            {server.name} <span className="muted">· {count(server.models.length, 'model')}</span>
          </span>
          <Select
            label={`Models of ${server.name}`}
            placeholder={server.models.length > 0 ? 'Choose a model' : 'Download a model first'}
            disabled={server.models.length === 0}
            value={server.url === url && server.models.includes(model) ? model : ''}
            choices={choices(server.models)}
            onChange={(name) => attempt(() => save({ url: server.url, model: name }))}
          />
        </div>
      ))}
      <div className="agent-grid">
        <SavedInput
          mono
          label="Server address"
          placeholder="http://localhost:11434/v1"
          value={url}
          disabled={fromEnvironment.url}
          hint={fromEnvironment.url ? 'Set by BERTH_MODEL_URL.' : 'Any OpenAI-compatible server.'}
          save={(text) => save({ url: text.trim() })}
        />
        <SavedInput
          mono
          label="Model name"
          value={model}
          disabled={fromEnvironment.model}
          hint={fromEnvironment.model && 'Set by BERTH_MODEL.'}
          save={(text) => save({ model: text })}
        />
        <SavedInput
          type="password"
          label="Key"
          value=""
          placeholder={models.hasKey ? 'Saved. Type to replace it.' : 'Local servers need none'}
          hint={`Kept in ${where}.`}
          save={async (key) => key.trim() && setKey(key)}
        />
        <div className="agent-grid">
          <SavedInput
            label="Context, in tokens"
            placeholder="Ask the server"
            value={String(models.context ?? '')}
            save={(text) => save({ context: text.trim() ? toNumber(text) || 0 : null })}
          />
          <SavedInput
            label="Wait, in seconds"
            value={String(models.patienceSeconds)}
            save={(text) => save({ patienceSeconds: toNumber(text) })}
          />
        </div>
      </div>
      <div className="row agent-server">
        <Button icon={FlaskConical} busy={testing.isPending} onClick={() => testing.mutate()}>
          Test tool calling
        </Button>
        {listing.data?.length ? (
          <Select
            label="Models on this server"
            placeholder={count(listing.data.length, 'model')}
            disabled={fromEnvironment.model}
            value={listing.data.includes(model) ? model : ''}
            choices={choices(listing.data)}
            onChange={(name) => attempt(() => save({ model: name }))}
          />
        ) : (
          <Button icon={List} busy={listing.isPending} onClick={() => listing.mutate()}>
            List models
          </Button>
        )}
        <span className="grow" />
        {models.hasKey && (
          <Button variant="ghost" onClick={() => attempt(() => setKey(''))}>
            Remove the key
          </Button>
        )}
      </div>
      {listing.data?.length === 0 && <Notice tone="warning">This server has no model yet.</Notice>}
      {failed && (
        <ProblemNotice
          problem={problemOf(failed.error)}
          actions={<Button onClick={() => failed.mutate()}>Try again</Button>}
        />
      )}
      {testing.data && <Verdict {...testing.data} />}
    </section>
  );
}
