import { BerthError } from '../../common/errors.ts';
import { berthJsonSchema, type Settings } from '../../model/settings.ts';
import { parseJsonFile } from '../jsonFile.ts';
import { readProjectText } from '../projectFile.ts';

export async function readContainerfile(project: string, path: string) {
  const contents = await readProjectText(project, path);
  if (contents === null) throw new BerthError('project', `The project has no Containerfile "${path}".`);
  return { path, contents };
}

export async function fromBerthJson(project: string): Promise<Partial<Settings> | null> {
  const text = await readProjectText(project, 'berth.json');
  if (text === null) return null;
  const { $schema: _, containerfile, ...settings } = parseJsonFile('berth.json', text, berthJsonSchema);
  return containerfile
    ? { ...settings, containerfile: await readContainerfile(project, containerfile) }
    : settings;
}
