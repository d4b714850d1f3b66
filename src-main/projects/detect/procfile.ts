import type { Settings } from '../../model/settings.ts';
import { readProjectText } from '../projectFile.ts';
import { has, type Project, type Statement, serviceName, statedPort } from './finding.ts';

const FOREMAN_PORT = 5000;

/** `detected` is what the project's manifests gave. */
export async function fromProcfile(
  project: Project,
  detected: Settings['services'],
): Promise<Statement | null> {
  const file = ['Procfile.dev', 'Procfile'].find((name) => has(project, '', name));
  if (!file) return null;
  const services: Settings['services'] = {};
  let migrate: string | undefined;
  for (const line of ((await readProjectText(project.root, file)) ?? '').split('\n')) {
    const [, name, command] = /^([\w-]+):\s*(\S.*)$/.exec(line.trim()) ?? [];
    if (!name || !command) continue;
    const port = statedPort(command) ?? (name === 'web' ? (detected.web?.port ?? FOREMAN_PORT) : undefined);
    if (name === 'release') migrate = command;
    else services[serviceName(name)] = { command, ...(port && { port }), frontend: name === 'web' };
  }
  // A plain Procfile is for production, and its server would not reload.
  if (
    file === 'Procfile' &&
    detected.web &&
    /runserver|--reload|--debug|rails server|run dev/.test(detected.web.command)
  )
    services.web = detected.web;
  return Object.keys(services).length > 0
    ? { file, settings: { services, ...(migrate && { migrate }) } }
    : null;
}
