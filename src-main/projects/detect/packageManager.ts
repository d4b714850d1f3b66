import { at, type Finding, has, officialImage, type Project, peek, pinnedVersion } from './finding.ts';

const DEFAULT_NODE = 24;
const LTS_NAMES: Record<string, string> = {
  fermium: '14',
  gallium: '16',
  hydrogen: '18',
  iron: '20',
  jod: '22',
  krypton: '24',
};
/** By the major version of the lockfile's format. */
const PNPM_FOR_LOCKFILE: Record<string, string> = { 5: '7', 6: '8' };
const MODERN_YARN = '@yarnpkg/cli-dist';
const LOCKFILES = {
  pnpm: ['pnpm-lock.yaml'],
  yarn: ['yarn.lock'],
  bun: ['bun.lock', 'bun.lockb'],
  npm: ['package-lock.json', 'npm-shrinkwrap.json'],
};

export type Manager = keyof typeof LOCKFILES;

/** Installed with npm into the image, a package manager needs no network afterwards. */
const fetchTool = (spec: string) => `npm install --global --prefer-offline --prefix "$BERTH_TOOLS" ${spec}`;

/** The package manager of the project in `path`: the one that `packageManager` names, or else its lockfile's. */
export async function packageManager(project: Project, path: string, field = '') {
  const [, named, pinned] =
    /^(npm|pnpm|yarn|bun)@(\d+(?:\.\d+){0,2}(?:-[\w.]+)?)(?:\+.*)?$/.exec(field) ?? [];
  const lockOf = (each: Manager) => LOCKFILES[each].find((file) => has(project, path, file));
  const name =
    (named as Manager | undefined) ??
    (Object.keys(LOCKFILES) as Manager[]).find(lockOf) ??
    (has(project, path, 'pnpm-workspace.yaml') ? 'pnpm' : 'npm');
  const lock = lockOf(name);
  const head = lock ? await peek(project, path, lock) : '';
  const plan = (tool: string | undefined, install: string) => ({
    name,
    tools: tool ? [fetchTool(tool)] : [],
    install,
    file: at(path, lock ?? 'package.json'),
  });

  if (name === 'npm')
    return plan(pinned && `npm@${pinned}`, lock ? 'npm ci' : 'npm install --no-package-lock');
  if (name === 'bun')
    return plan(`bun@${pinned ?? 1}`, `bun install ${lock ? '--frozen-lockfile' : '--no-save'}`);
  if (name === 'pnpm') {
    const version =
      pinned ?? PNPM_FOR_LOCKFILE[/^lockfileVersion: ['"]?(\d+)/m.exec(head)?.[1] ?? ''] ?? '10';
    return plan(`pnpm@${version}`, `pnpm install ${lock ? '--frozen-lockfile' : '--no-lockfile'}`);
  }
  const modern = pinned ? Number.parseInt(pinned, 10) > 1 : head.includes('__metadata:');
  return modern
    ? plan(`${MODERN_YARN}@${pinned ?? 4}`, `yarn install${lock ? ' --immutable' : ''}`)
    : plan(`yarn@${pinned ?? 1}`, `yarn install ${lock ? '--frozen-lockfile' : '--no-lockfile'}`);
}

/** Whether a range of `engines` lets the default Node in, judged by major versions. */
function allowsDefault(range: string): boolean {
  return range.split('||').some((part) => {
    const span = /(\d+)\S* - (\d+)/.exec(part);
    if (span) return Number(span[1]) <= DEFAULT_NODE && DEFAULT_NODE <= Number(span[2]);
    return [...part.matchAll(/(>=?|<=?)? ?[v^~=]?(\d+)[\w.*]*/g)].every(([, sign, digits]) => {
      const major = Number(digits);
      if (!sign) return major === DEFAULT_NODE;
      return sign[0] === '>' ? DEFAULT_NODE >= major : DEFAULT_NODE < major + (sign === '<=' ? 1 : 0);
    });
  });
}

function majorFor(range: string): string | undefined {
  if (allowsDefault(range)) return undefined;
  const majors = [...range.matchAll(/(?<![\d.<] ?)(\d+)/g)].map(([digits]) => Number(digits));
  return majors.length > 0 ? String(Math.max(...majors)) : undefined;
}

/** The default image serves any version of its own major one. */
export async function nodeRuntime(
  project: Project,
  path: string,
  manifest: { volta?: string; engines?: string },
): Promise<Finding['runtime']> {
  const pinned = await pinnedVersion(project, path, ['.nvmrc', '.node-version'], 'node');
  const text = (pinned?.version ?? manifest.volta ?? majorFor(manifest.engines ?? '') ?? '').toLowerCase();
  const version = /^v?(\d+(\.\d+){0,2})/.exec(text)?.[1] ?? LTS_NAMES[text.replace('lts/', '')];
  const other = typeof version === 'string' && Number.parseInt(version, 10) !== DEFAULT_NODE;
  return {
    kind: 'node',
    image: other ? officialImage('node', version) : null,
    file: pinned?.file ?? at(path, 'package.json'),
  };
}

/** Yarn 2 and later use no node_modules unless told to, and fail on one that they cannot remove. */
export async function usesPlugAndPlay(project: Project, path: string): Promise<boolean> {
  const field = /"packageManager":\s*"([^"]*)"/.exec(await peek(project, path, 'package.json'))?.[1];
  const { tools } = await packageManager(project, path, field);
  const linker = /^nodeLinker:\s*['"]?([\w-]+)/m.exec(await peek(project, path, '.yarnrc.yml'))?.[1] ?? 'pnp';
  return linker === 'pnp' && tools.some((tool) => tool.includes(MODERN_YARN));
}
