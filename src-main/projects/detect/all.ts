import { companionPorts, settingsSchema } from '../../model/settings.ts';
import { type Layout, withoutIgnored } from '../layout.ts';
import { combine } from './combine.ts';
import { composeFiles, fromCompose } from './compose.ts';
import { fromDevContainer, readDevContainer } from './devcontainer.ts';
import { type Note, orNote, type Project, type Statement } from './finding.ts';
import { fromGo } from './go.ts';
import { fromHtml } from './html.ts';
import { fromNode } from './node.ts';
import { fromProcfile } from './procfile.ts';
import { fromPython } from './python.ts';
import { fromRails } from './rails.ts';
import { fromRust } from './rust.ts';

/** What a project with no berth.json asks for. A later statement wins, but variables add up. */
export async function detect(
  root: string,
  layout: Layout,
): Promise<{ statements: Statement[]; notes: Note[] }> {
  const project: Project = { root, layout: await withoutIgnored(root, layout), notes: [] };
  const detectors = [fromRails, fromPython, fromGo, fromRust, fromNode];
  const found = (await Promise.all(detectors.map((detector) => detector(project)))).flat();
  const serves = found.some(
    ({ services = {}, runtime }) => Object.keys(services).length > 0 || runtime?.image,
  );

  const container = await orNote(project, 'devcontainer.json', () => readDevContainer(project));
  const files = container?.composeFiles.length ? container.composeFiles : composeFiles(project);
  const compose = await orNote(project, files[0] ?? '', () =>
    fromCompose(project, files, container?.service),
  );
  const create =
    container &&
    (await orNote(project, container.file, () => fromDevContainer(project, container, compose?.own)));

  const companions = compose?.settings.companions ?? {};
  const taken = { ports: Object.values(companions).flatMap(companionPorts), names: Object.keys(companions) };
  const detected = combine(
    project,
    serves ? found : [...found, ...fromHtml(project)],
    taken,
    create ?? undefined,
  );
  const services = detected.find(({ settings }) => settings.services)?.settings.services ?? {};
  const procfile = await orNote(project, 'Procfile', () => fromProcfile(project, services));

  const statements = [compose, create, ...detected, procfile].flatMap((statement) => {
    if (!statement) return [];
    const valid = Object.entries(statement.settings).filter(([name, value]) => {
      const issue =
        settingsSchema.shape[name as keyof typeof settingsSchema.shape].safeParse(value).error?.issues[0];
      if (issue) project.notes.push({ file: statement.file, text: `${name}: ${issue.message}` });
      return !issue && value && Object.keys(value).length > 0;
    });
    return { file: statement.file, settings: Object.fromEntries(valid) };
  });
  return { statements, notes: project.notes };
}
