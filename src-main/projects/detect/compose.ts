import path from 'node:path';
import { parseEnv } from 'node:util';
import { z } from 'zod';
import { COMPANION_NAME, type Companion, companionPorts, companionSchema } from '../../model/settings.ts';
import { readProjectText } from '../projectFile.ts';
import { readYamlFile } from '../yamlFile.ts';
import { interpolate, splitWords } from './composeText.ts';
import { asPort, at, has, type Project, type Statement } from './finding.ts';

const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const words = z.union([z.string(), z.array(scalar)]).nullish();
const serviceSchema = z.looseObject({
  image: z.string().optional(),
  build: z
    .union([z.string(), z.object({ context: z.string().optional(), dockerfile: z.string().optional() })])
    .optional(),
  environment: z.union([z.array(z.string()), z.record(z.string(), scalar.nullable())]).nullish(),
  env_file: z.union([z.string(), z.array(z.union([z.string(), z.object({ path: z.string() })]))]).optional(),
  ports: z.array(z.union([scalar, z.object({ target: scalar, published: scalar.optional() })])).nullish(),
  expose: z.array(scalar).nullish(),
  volumes: z
    .array(z.union([z.string(), z.object({ source: z.string().optional(), target: z.string() })]))
    .nullish(),
  command: words,
  entrypoint: words,
});
const composeSchema = z.object({ services: z.record(z.string(), serviceSchema).nullish() });

export type ComposeService = z.infer<typeof serviceSchema>;

/** Keys that are followed, or that make no difference here. */
const UNDERSTOOD = [
  ...Object.keys(serviceSchema.shape),
  'container_name',
  'depends_on',
  'healthcheck',
  'networks',
  'restart',
];

const USUAL_PORTS: [RegExp, number][] = [
  [/^(postgres|postgresql|postgis|pgvector|timescaledb.*)$/, 5432],
  [/^(mysql|mariadb)$/, 3306],
  [/^(redis|redis-stack.*|valkey)$/, 6379],
  [/^mongo$/, 27017],
  [/^rabbitmq$/, 5672],
  [/^memcached$/, 11211],
  [/^(elasticsearch|opensearch)$/, 9200],
  [/^(mailhog|mailpit)$/, 1025],
  [/^minio$/, 9000],
];

/** The Compose file of a project, and the one that overrides it. */
export function composeFiles(project: Project): string[] {
  const named = (middle: string) =>
    ['compose', 'docker-compose'].flatMap((name) => ['yaml', 'yml'].map((end) => `${name}${middle}.${end}`));
  const first = (names: string[]) => names.filter((name) => has(project, '', name)).slice(0, 1);
  return [
    ...first([...named(''), ...named('').map((name) => `docker/${name}`)]),
    ...first(['.override', '.dev', '.local'].flatMap(named)),
  ];
}

const pairsOf = ({ environment }: ComposeService): [string, string | null | undefined][] =>
  Array.isArray(environment)
    ? environment
        .map((each) => each.split(/=(.*)/s, 2) as [string, string?])
        .map(([name, value]) => [name, value])
    : Object.entries(environment ?? {});

async function readServices({ root }: Project, files: string[]): Promise<Map<string, ComposeService>> {
  const services = new Map<string, ComposeService>();
  for (const file of files) {
    for (const [name, later] of Object.entries(
      (await readYamlFile(root, file, composeSchema))?.services ?? {},
    )) {
      const earlier = services.get(name) ?? {};
      services.set(name, {
        ...earlier,
        ...later,
        environment: Object.fromEntries(
          [...pairsOf(earlier), ...pairsOf(later)].map(([key, value]) => [key, value ?? null]),
        ),
        ports: [...(earlier.ports ?? []), ...(later.ports ?? [])],
        volumes: [...(earlier.volumes ?? []), ...(later.volumes ?? [])],
      });
    }
  }
  return services;
}

function mountsOf({ volumes }: ComposeService) {
  return (volumes ?? []).map((each) => {
    const [first = '', second] = typeof each === 'string' ? each.split(':') : [each.source, each.target];
    return {
      source: second ? first : '',
      target: second ?? first,
      ofHost: Boolean(second) && !/^(\w[\w.-]*)?$/.test(first),
    };
  });
}

function portsOf(service: ComposeService, image: string, fill: (text: string) => string) {
  const pairs = [...(service.ports ?? []), ...(service.expose ?? [])].flatMap((each) => {
    const text = fill(typeof each === 'string' ? each : `${each.published ?? ''}:${each.target}`);
    const [inner, outer] = text
      .replace(/\/tcp$/, '')
      .split(':')
      .reverse()
      .map(asPort);
    return inner ? [{ inner, outer }] : [];
  });
  const kind = path.posix.basename(image.replace(/@.*/, '')).replace(/:.*/, '');
  const usual = USUAL_PORTS.find(([name]) => name.test(kind))?.[1];
  const port = pairs.some(({ inner }) => inner === usual) ? usual : (pairs[0]?.inner ?? usual);
  const forward = pairs.flatMap(({ inner, outer }) =>
    outer && !pairs.some((each) => each.inner === outer) ? [[outer, inner]] : [],
  );
  return { ...(port && { port }), ...(forward.length > 0 && { forward: Object.fromEntries(forward) }) };
}

/** Companions from the services that are an image alone. `own` is the service that a dev container runs in. */
export async function fromCompose(
  project: Project,
  files: string[],
  own?: string,
): Promise<(Statement & { own?: ComposeService }) | null> {
  const [file] = files;
  if (!file) return null;
  const folder = path.posix.dirname(file);
  const readVariables = async (name: string) =>
    parseEnv((await readProjectText(project.root, at(folder, name))) ?? '') as Record<string, string>;
  const variables = await readVariables('.env');
  const fill = (text: string) => interpolate(text, variables);
  const environmentOf = (service: ComposeService) =>
    Object.fromEntries(
      pairsOf(service).flatMap(([name, value]) => {
        const filled = typeof value === 'string' ? fill(value) : variables[name];
        return typeof filled === 'string' && /^[A-Za-z_]\w*$/.test(name) ? [[name, filled]] : [];
      }),
    );
  const note = (text: string) => project.notes.push({ file, text });

  const services = await readServices(project, files);
  const companions: Record<string, Companion> = {};
  let env: Record<string, string> = {};
  for (const [name, service] of services) {
    const mounts = mountsOf(service);
    const runsTheSource = mounts.some(({ source }) => /^(\.{1,2}(\/\.\.)*\/?|\$\{?PWD\}?)$/.test(source));
    if (name === own || service.build || runsTheSource || !service.image) {
      // The sandbox takes the place of the app's own services, and needs what they are told of the others.
      if (!own || name === own) env = { ...environmentOf(service), ...env };
      if (name !== own) note(`${name}: no companion, since it runs the project's own code.`);
      continue;
    }
    if (service.profiles) {
      note(`${name}: no companion, since it belongs to a profile.`);
      continue;
    }
    const given: Record<string, string> = {};
    for (const each of [service.env_file ?? []].flat())
      Object.assign(given, await readVariables(typeof each === 'string' ? each : each.path));
    const image = fill(service.image);
    const argv = (value: ComposeService['command']) =>
      typeof value === 'string' ? splitWords(fill(value)) : value?.map(fill);
    const parts = {
      env: { ...given, ...environmentOf(service) },
      command: argv(service.command),
      entrypoint: argv(service.entrypoint),
      data: mounts.filter(({ ofHost }) => !ofHost).map(({ target }) => target),
    };
    const { data: companion, error } = companionSchema.safeParse({
      image,
      ...portsOf(service, image, fill),
      ...Object.fromEntries(Object.entries(parts).filter(([, value]) => Object.keys(value ?? {}).length > 0)),
    });
    const taken = Object.values(companions).flatMap(companionPorts);
    const clash = companion && companionPorts(companion).find((port) => taken.includes(port));
    if (!companion || clash || !COMPANION_NAME.test(name)) {
      note(
        `${name}: no companion. ${clash ? `Another one has port ${clash}.` : (error?.issues[0]?.message ?? 'Berth cannot use its name.')}`,
      );
      continue;
    }
    companions[name] = companion;
    const left = [
      ...mounts.filter(({ ofHost }) => ofHost).map(({ source }) => `the mount of ${source}`),
      ...Object.keys(service).filter((key) => !UNDERSTOOD.includes(key)),
    ];
    if (left.length > 0) note(`${name}: ${left.join(', ')}`);
  }
  // These are for the app's own image, or for production.
  const { PATH: _, PORT: __, NODE_ENV: ___, ...wanted } = env;
  const settings = Object.keys(companions).length > 0 || own ? { companions, env: wanted } : {};
  return { file, settings, own: own ? services.get(own) : undefined };
}
