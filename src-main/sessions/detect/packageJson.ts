import { z } from 'zod';
import { parseJsonFile } from '../jsonFile.ts';
import { projectFile, readProjectText } from '../projectFile.ts';
import { portSchema, type Settings } from '../settings.ts';

const names = z.record(z.string(), z.unknown()).optional();
const manifestSchema = z.object({
  scripts: z.record(z.string(), z.string().catch('')).optional(),
  dependencies: names,
  devDependencies: names,
  workspaces: z.unknown().optional(),
});

/** The port that each dev server takes when told nothing. */
const DEFAULT_PORTS: [RegExp, number][] = [
  [/\b(vite|svelte-kit|react-router)\b/, 5173],
  [/\b(next|nuxt|nuxi|react-scripts|remix)\b/, 3000],
  [/\bastro\b/, 4321],
  [/\bng serve\b/, 4200],
  [/\bparcel\b/, 1234],
  [/\b(webpack|vue-cli-service|eleventy)\b/, 8080],
  [/\bgatsby\b/, 8000],
];

export function portOfScript(script: string): number | undefined {
  const stated = /(?:--port[= ]|\s-p |\bPORT=)\s*(\d+)/.exec(script)?.[1];
  return portSchema.safeParse(Number(stated)).data ?? DEFAULT_PORTS.find(([tool]) => tool.test(script))?.[1];
}

export async function fromPackageJson(project: string): Promise<Partial<Settings> | null> {
  const text = await readProjectText(project, 'package.json');
  if (text === null) return null;
  const {
    scripts = {},
    dependencies,
    devDependencies,
    workspaces,
  } = parseJsonFile('package.json', text, manifestSchema);
  const settings: Partial<Settings> = {};
  if (workspaces || Object.keys({ ...dependencies, ...devDependencies }).length > 0) {
    settings.setup = (await projectFile(project, 'package-lock.json'))
      ? 'npm ci'
      : 'npm install --no-package-lock';
  }
  const script = ['dev', 'start', 'serve'].find((name) => scripts[name]);
  if (script) {
    const port = portOfScript(scripts[script] ?? '');
    settings.services = { web: { command: `npm run ${script}`, ...(port && { port }), frontend: true } };
  }
  if (scripts.test && !scripts.test.includes('no test specified')) settings.check = 'npm test';
  return settings;
}
