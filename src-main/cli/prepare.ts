import { createInterface } from 'node:readline/promises';
import { stripVTControlCharacters } from 'node:util';
import { type Client, fromProblem } from '../api/client.ts';
import { BerthError } from '../common/errors.ts';
import type { Companion, SettingName, Settings } from '../model/settings.ts';
import type { Proposal } from '../projects/proposal.ts';
import { note } from './output.ts';

export async function confirm(question: string): Promise<boolean> {
  using lines = createInterface({ input: process.stdin, output: process.stderr });
  return /^y/i.test(await lines.question(`${question} [y/N] `).catch(() => ''));
}

const aside = (label: string, value: unknown) => (value && String(value) ? ` (${label}${value})` : '');
const pairs = (object: object = {}, between = '=') =>
  Object.entries(object).map((pair) => pair.join(between));

function describeCompanion({ image, port, forward, env, entrypoint, command, data }: Companion): string {
  return [
    image +
      aside('port ', port) +
      aside('forwards ', pairs(forward, ' to ').join(', ')) +
      aside('keeps ', data?.join(', ')),
    ...(entrypoint ? [`entrypoint ${JSON.stringify(entrypoint)}`] : []),
    ...(command ? [`command ${JSON.stringify(command)}`] : []),
    ...pairs(env),
  ].join('\n');
}

export function describeSettings(settings: Settings, sources: Proposal['sources'] = {}): string {
  const { containerfile, services, companions } = settings;
  // Typed so that no setting can be added without being shown.
  const rows: Record<SettingName, string | null | [label: string, value: string][]> = {
    image: settings.image,
    containerfile:
      containerfile &&
      `${containerfile.path}${aside('built in ', containerfile.context)}\n${containerfile.contents.trim()}`,
    setup: settings.setup,
    services: Object.entries(services).map(([name, { command, port, cwd, waitFor }]) => [
      `service ${name}`,
      command + aside('in ', cwd) + aside('port ', port) + aside('waits for ', waitFor?.join(', ')),
    ]),
    companions: Object.entries(companions).map(([name, each]) => [
      `companion ${name}`,
      describeCompanion(each),
    ]),
    migrate: settings.migrate,
    ports: settings.ports.join(', '),
    env: pairs(settings.env).map((pair) => ['env', pair]),
    copy: settings.copy.join(', '),
    private: settings.private.join(', '),
    memory: settings.memory === null ? null : `${settings.memory} GB`,
    network: settings.network,
    check: settings.check,
  };
  return Object.entries(rows)
    .flatMap(([name, row]) =>
      (Array.isArray(row) ? row : [[name, row]]).flatMap(([label, value]) => {
        const source = sources[name as SettingName];
        const from = source && source !== 'berth.json' ? `  [from ${source}]` : '';
        return value ? `  ${label}: ${value.replaceAll('\n', '\n      ')}${from}` : [];
      }),
    )
    .join('\n');
}

export function describeProposal({
  settings,
  sources,
  notes,
}: Pick<Proposal, 'settings' | 'sources' | 'notes'>): string {
  return [
    describeSettings(settings, sources),
    ...notes.map(({ file, text }) => `  ignored in ${file}: ${text}`),
  ].join('\n');
}

export const showOutput = (text: string): void =>
  note(stripVTControlCharacters(text).replace(/\r\n?/g, '\n').replace(/\n$/, ''));

/** Waits until a session is ready, showing its steps and setup's output. Ctrl-C cancels. */
export async function untilReady({ api }: Client, id: string): Promise<void> {
  const cancel = () => void api.sandbox.cancel.mutate({ id });
  process.once('SIGINT', cancel);
  const following = api.sandbox.progress.subscribe({ id }, { onData: showOutput });
  await api.sandbox.settled.mutate({ id }).finally(() => {
    following.unsubscribe();
    process.off('SIGINT', cancel);
  });
  const { state, problem } = await api.sessions.get.query({ id });
  if (problem && (await api.sandbox.lastGood.query({ id })))
    problem.fix =
      `${problem.fix ?? ''} \`berth resume ${id} --last-good\` starts from the project's last good environment.`.trim();
  const withheld = problem ? await api.sandbox.withheld.query({ id }) : [];
  if (problem && withheld.length > 0)
    problem.fix = `${problem.fix} Setup ran without ${withheld.join(', ')}. If it needs them, \`berth rebuild ${id} --with-copies\` tries again with them.`;
  if (problem) throw fromProblem({ ...problem, detail: stripVTControlCharacters(problem.detail ?? '') });
  if (state !== 'ready') throw new BerthError('conflict', `The sandbox is ${state}.`);
  for (const { message, source } of await api.sandbox.troubles.query({ id }))
    note(source === 'command' ? message : `${message} See \`berth logs ${id} ${source}\`.`);
}
