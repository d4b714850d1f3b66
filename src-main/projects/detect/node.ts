import { z } from 'zod';
import { parseJsonFile } from '../jsonFile.ts';
import { nodeProjects } from '../layout.ts';
import { readProjectText } from '../projectFile.ts';
import {
  at,
  type Finding,
  type FoundService,
  has,
  inFolder,
  orNote,
  type Project,
  peek,
  portInSource,
  serviceName,
  statedPort,
} from './finding.ts';
import { type Manager, nodeRuntime, packageManager } from './packageManager.ts';

const names = z.record(z.string(), z.unknown()).optional();
const hint = z.string().max(200).optional().catch(undefined);
const versions = z.object({ node: hint }).optional().catch(undefined);
const manifestSchema = z.object({
  scripts: z.record(z.string(), z.string().catch('')).default({}),
  dependencies: names,
  devDependencies: names,
  packageManager: hint,
  engines: versions,
  volta: versions,
});

type Package = z.infer<typeof manifestSchema> & { path: string };

/** The port that each dev server takes when told nothing, and whether another has to be given as an option. */
const DEV_SERVERS: [RegExp, port: number, byOption: boolean][] = [
  [/\b(vite|vitepress|svelte-kit|react-router)\b(?! build)/, 5173, true],
  [/\b(next|nuxt|nuxi|react-scripts|remix)\b(?! build)/, 3000, false],
  [/\bastro\b/, 4321, true],
  [/\bng serve\b/, 4200, true],
  [/\bparcel\b(?! watch)/, 1234, false],
  [/\b(webpack serve|webpack-dev-server|vue-cli-service|eleventy)\b/, 8080, true],
  [/\bgatsby\b/, 8000, true],
];

const MIGRATE_SCRIPTS = ['db:migrate', 'migrate', 'db:push'];
const EXEC: Record<Manager, string> = { npm: 'npx', pnpm: 'pnpm exec', yarn: 'yarn', bun: 'bunx' };

async function readPackage({ root }: Project, path: string): Promise<Package> {
  const file = at(path, 'package.json');
  return { ...parseJsonFile(file, (await readProjectText(root, file)) ?? '', manifestSchema), path };
}

const dependenciesOf = (each: Package) => Object.keys({ ...each.dependencies, ...each.devDependencies });

async function serviceOf(
  project: Project,
  { path, scripts }: Package,
  manager: Manager,
): Promise<FoundService | null> {
  const name = ['dev', 'start:dev', 'start', 'serve'].find((each) => scripts[each]);
  if (!name) return null;
  const script = scripts[name] ?? '';
  const service = { command: `${manager} run ${name}`, ...(path && { cwd: path }) };
  const [, usual, byOption] = DEV_SERVERS.find(([tool]) => tool.test(script)) ?? [];
  const configName = [...(project.layout.get(path) ?? [])].find((each) =>
    /^(vite|astro|nuxt)\.config\./.test(each),
  );
  const configured =
    configName &&
    /(?:server|devServer): \{[^}]{0,300}?\bport: (\d+)/.exec(await peek(project, path, configName))?.[1];
  const stated = statedPort(script) ?? (usual && configured ? statedPort(`--port ${configured}`) : undefined);
  if (stated) return { ...service, port: stated, frontend: Boolean(usual) };
  const option = `${manager === 'npm' ? ' --' : ''} --port $PORT`;
  if (usual) return { ...service, port: usual, frontend: true, movable: byOption ? option : '' };
  const entry = script.split(/\s+/).find((word) => /\.[cm]?[jt]s$/.test(word));
  const port = entry ? portInSource(await peek(project, path, entry)) : undefined;
  return { ...service, ...(port && { port }), frontend: false };
}

async function fromProject(project: Project, path: string, memberWays: string[]): Promise<Finding> {
  const top = await readPackage(project, path);
  const read = memberWays.map((each) =>
    orNote(project, at(each, 'package.json'), () => readPackage(project, each)),
  );
  const members = (await Promise.all(read)).filter((each) => each !== null);
  const manager = await packageManager(project, path, top.packageManager);

  const services: Record<string, FoundService> = {};
  for (const member of members) {
    const service = await serviceOf(project, member, manager.name);
    // A library's `dev` script only rebuilds it.
    const isApp = service?.port || member.scripts.start || /(^|\/)(apps|services)\//.test(member.path);
    const name = serviceName(member.path);
    if (service && isApp)
      services[Object.hasOwn(services, name) ? serviceName(member.path.replaceAll('/', '-')) : name] =
        service;
  }
  // At a workspace's root, `dev` usually starts those same apps.
  const own = await serviceOf(project, top, manager.name);
  if (own && (Object.keys(services).length === 0 || own.movable !== undefined))
    services[serviceName(path)] ??= { ...own, frontend: own.frontend || !path };

  const all = [top, ...members];
  const prisma = all.find(
    (each) => dependenciesOf(each).includes('prisma') && has(project, each.path, 'prisma/schema.prisma'),
  );
  const runPrisma = (command: string) =>
    prisma && inFolder(prisma.path, `${EXEC[manager.name]} prisma ${command}`);
  const [migrate] = all.flatMap((each) =>
    MIGRATE_SCRIPTS.filter((name) => each.scripts[name]).map((name) =>
      inFolder(each.path, `${manager.name} run ${name}`),
    ),
  );
  const installs = members.length > 0 || dependenciesOf(top).length > 0;
  const tested = top.scripts.test && !top.scripts.test.includes('no test specified');
  return {
    file: at(path, 'package.json'),
    runtime: await nodeRuntime(project, path, { volta: top.volta?.node, engines: top.engines?.node }),
    tools: manager.tools,
    install: installs ? [inFolder(path, manager.install), runPrisma('generate') ?? []].flat() : [],
    installFile: manager.file,
    services,
    migrate:
      migrate ??
      runPrisma(has(project, prisma?.path ?? '', 'prisma/migrations') ? 'migrate deploy' : 'db push'),
    check: tested
      ? inFolder(path, manager.name === 'bun' ? 'bun run test' : `${manager.name} test`)
      : undefined,
  };
}

export async function fromNode(project: Project): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const [path, members] of await nodeProjects(project.root, project.layout)) {
    const read = () => fromProject(project, path, members);
    const found = await (path ? orNote(project, at(path, 'package.json'), read) : read());
    if (found) findings.push(found);
  }
  return findings;
}
