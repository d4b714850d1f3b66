import path from 'node:path';
import { z } from 'zod';
import { BerthError } from '../../common/errors.ts';
import type { Settings } from '../../model/settings.ts';
import { WORKSPACE } from '../../protocol/layout.ts';
import { parseJsonFile } from '../jsonFile.ts';
import { readProjectText } from '../projectFile.ts';
import { readContainerfile } from './berthJson.ts';
import type { ComposeService } from './compose.ts';
import { asPort, at, type Project, quote, type Statement } from './finding.ts';

const line = z.union([z.string(), z.array(z.string())]);
const command = z.union([line, z.record(z.string(), line)]).optional();
const port = z.union([z.number(), z.string()]);
const variables = z.record(z.string(), z.string().nullable()).optional();
const buildSchema = z.looseObject({
  dockerfile: z.string().optional(),
  context: z.string().optional(),
  args: z.record(z.string(), z.string()).optional(),
  target: z.string().optional(),
});
const schema = z.looseObject({
  name: z.unknown().optional(),
  $schema: z.unknown().optional(),
  image: z.string().optional(),
  build: buildSchema.optional(),
  dockerFile: z.string().optional(),
  context: z.string().optional(),
  dockerComposeFile: line.optional(),
  service: z.string().optional(),
  forwardPorts: z.array(port).optional(),
  appPort: z.union([port, z.array(port)]).optional(),
  containerEnv: variables,
  remoteEnv: variables,
  onCreateCommand: command,
  updateContentCommand: command,
  postCreateCommand: command,
});

/** These would run on the host, or add mounts or privileges. */
const REFUSED = [
  'initializeCommand',
  'mounts',
  'workspaceMount',
  'runArgs',
  'privileged',
  'capAdd',
  'securityOpt',
  'build.options',
];

export type DevContainer = z.infer<typeof schema> & { file: string; composeFiles: string[] };

export async function readDevContainer({ root }: Project): Promise<DevContainer | null> {
  for (const file of ['.devcontainer/devcontainer.json', '.devcontainer.json']) {
    const text = await readProjectText(root, file);
    if (text === null) continue;
    const found = parseJsonFile(file, text, schema);
    const composeFiles = [found.dockerComposeFile ?? []]
      .flat()
      .map((name) => at(path.posix.dirname(file), name));
    return { ...found, file, composeFiles };
  }
  return null;
}

/** The host's own variables are never given to a project, so only their defaults count. */
const fill = (text: string): string =>
  text
    .replace(/\$\{(container|local)WorkspaceFolder\}/g, WORKSPACE)
    .replace(/\$\{containerEnv:PATH\}/g, '$$PATH')
    .replace(/\$\{(?:localEnv|containerEnv):\w+(?::([^}]{0,1000}))?\}/g, '$1');

/** Writes a build's arguments and target into the text, which is all that is approved and built. */
function applyBuild(contents: string, { args = {}, target }: z.infer<typeof buildSchema>): string {
  const filled = contents.replace(/^ARG +(\w+)(=.*)?$/gim, (whole, name: string) =>
    Object.hasOwn(args, name) ? `ARG ${name}=${JSON.stringify(fill(args[name] ?? ''))}` : whole,
  );
  const stages = filled.split(/^(?=FROM )/im);
  const last = stages.findIndex((stage) => /^FROM .* AS (\S+)/i.exec(stage)?.[1] === target);
  return target && last >= 0 ? stages.slice(0, last + 1).join('') : filled;
}

async function imageOf(
  { root }: Project,
  found: DevContainer,
  own?: ComposeService,
): Promise<Partial<Settings>> {
  const inside = (folder: string, name: string) => {
    const relativePath = at(folder, name).replace(/\/$/, '');
    if (relativePath.split('/')[0] === '..' || path.posix.isAbsolute(name))
      throw new BerthError('project', `"${name}" lies outside the project.`);
    return relativePath;
  };
  const built = async (file: string, context: string) => {
    const { contents } = await readContainerfile(root, file);
    return {
      containerfile: {
        path: file,
        contents: applyBuild(contents, found.build ?? {}),
        ...(context !== '.' && { context }),
      },
    };
  };
  const folder = path.posix.dirname(found.file);
  const dockerfile = found.build?.dockerfile ?? found.dockerFile;
  if (dockerfile)
    return built(inside(folder, dockerfile), inside(folder, found.build?.context ?? found.context ?? '.'));
  if (own?.build) {
    const build = typeof own.build === 'string' ? { context: own.build } : own.build;
    const context = inside(path.posix.dirname(found.composeFiles[0] ?? ''), build.context ?? '.');
    return built(inside(context, ('dockerfile' in build && build.dockerfile) || 'Dockerfile'), context);
  }
  const image = found.image ?? own?.image;
  return image ? { image } : {};
}

export async function fromDevContainer(
  project: Project,
  found: DevContainer,
  own?: ComposeService,
): Promise<Statement> {
  const { file, composeFiles: _, ...given } = found;
  const unknown = (object: object, shape: object) =>
    Object.keys(object).filter((key) => !Object.hasOwn(shape, key));
  const left = [
    ...unknown(given, schema.shape),
    ...unknown(found.build ?? {}, buildSchema.shape).map((key) => `build.${key}`),
  ];
  const [refused, ignored] = [true, false].map((kind) =>
    left.filter((key) => REFUSED.includes(key) === kind).join(', '),
  );
  if (ignored) project.notes.push({ file, text: ignored });
  if (refused)
    project.notes.push({ file, text: `${refused} (never followed: host commands, mounts and privileges)` });

  const commands = [found.onCreateCommand, found.updateContentCommand, found.postCreateCommand]
    .flatMap((each) =>
      typeof each === 'object' && !Array.isArray(each) ? Object.values(each) : [each ?? ''],
    )
    .map((each) =>
      typeof each === 'string' ? fill(each).trim() : each.map((word) => quote(fill(word))).join(' '),
    )
    .filter(Boolean);
  const ports = [found.forwardPorts ?? [], found.appPort ?? []]
    .flat()
    .flatMap((each) => asPort(String(each).split(':').at(-1)) ?? []);
  const env = Object.entries({ ...found.containerEnv, ...found.remoteEnv }).flatMap(([name, value]) =>
    value === null ? [] : [[name, fill(value)]],
  );
  return {
    file,
    settings: {
      ...(await imageOf(project, found, own)),
      ports: [...new Set(ports)],
      env: Object.fromEntries(env),
      // Each has a shell of its own, so that a `cd` or a comment in one does not reach the next.
      setup: commands
        .map((each) => (/[;#|\n]|\bcd |&$/.test(each) ? `sh -c ${quote(each)}` : each))
        .join(' &&\n'),
    },
  };
}
