import { stripVTControlCharacters } from 'node:util';
import { type Client, fromProblem } from '../api/client.ts';
import { BerthError } from '../common/errors.ts';
import type { Settings } from '../sessions/settings.ts';
import { note } from './output.ts';

export function describeSettings(settings: Settings): string {
  const { image, containerfile, setup, services, ports, env, copy, network, check } = settings;
  const rows = [
    ['image', image],
    ['containerfile', containerfile && `${containerfile.path}\n${containerfile.contents.trim()}`],
    ['setup', setup],
    ...Object.entries(services).map(([name, { command, port, cwd }]) => [
      `service ${name}`,
      `${command}${cwd ? ` (in ${cwd})` : ''}${port ? ` (port ${port})` : ''}`,
    ]),
    ['ports', ports.join(', ')],
    ...Object.entries(env).map(([name, value]) => ['env', `${name}=${value}`]),
    ['copy', copy.join(', ')],
    ['network', network],
    ['check', check],
  ];
  return rows
    .flatMap(([name, value]) => (value ? `  ${name}: ${value.replaceAll('\n', '\n      ')}` : []))
    .join('\n');
}

/** Waits until a session is ready, showing its steps and setup's output. Ctrl-C cancels. */
export async function untilReady({ api }: Client, id: string): Promise<void> {
  const cancel = () => void api.sandbox.cancel.mutate({ id });
  process.once('SIGINT', cancel);
  const following = api.sandbox.progress.subscribe(
    { id },
    { onData: (text) => note(stripVTControlCharacters(text).replace(/\r\n?/g, '\n').replace(/\n$/, '')) },
  );
  await api.sandbox.settled.mutate({ id }).finally(() => {
    following.unsubscribe();
    process.off('SIGINT', cancel);
  });
  const { state, problem } = await api.sessions.get.query({ id });
  if (problem) throw fromProblem({ ...problem, detail: stripVTControlCharacters(problem.detail ?? '') });
  if (state !== 'ready') throw new BerthError('conflict', `The sandbox is ${state}.`);
}
