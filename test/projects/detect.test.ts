import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import path from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { planFolders } from '../../src-main/backends/podman/folderPlan.ts';
import { mountable } from '../../src-main/backends/podman/privateFolders.ts';
import { describeSettings } from '../../src-main/cli/prepare.ts';
import { NO_SETTINGS, settingsSchema } from '../../src-main/model/settings.ts';
import { interpolate, splitWords } from '../../src-main/projects/detect/composeText.ts';
import { inFolder, quote } from '../../src-main/projects/detect/finding.ts';
import { ignoredFiles } from '../../src-main/projects/detect/ignored.ts';
import { scanLayout } from '../../src-main/projects/layout.ts';
import { propose } from '../../src-main/projects/proposal.ts';
import { networkSniffer } from '../../src-main/sandbox/networkFailures.ts';
import { makeProject, tempFolder, writeFiles } from '../support/project.ts';

const folderWith = (files) => makeProject(files, { repository: false });
async function proposal(files) {
  const found = await propose(folderWith(files));
  settingsSchema.parse(found.settings);
  return found;
}
const settingsOf = async (files) => (await proposal(files)).settings;
const notesOf = ({ notes }) => notes.map(({ text }) => text);
const VITE = { scripts: { dev: 'vite' }, devDependencies: { vite: '*' } };

describe('Node', () => {
  test.each([
    [{ 'package-lock.json': {} }, undefined, /^npm ci$/],
    [
      { 'pnpm-lock.yaml': "lockfileVersion: '6.0'" },
      undefined,
      / pnpm@8 &&\npnpm install --frozen-lockfile$/,
    ],
    [{ 'package-lock.json': {} }, 'pnpm@9.1.0+sha512.ab', / pnpm@9\.1\.0 &&\npnpm install --no-lockfile$/],
    [{ 'yarn.lock': '# yarn lockfile v1' }, undefined, / yarn@1 &&\nyarn install --frozen-lockfile$/],
    [{ 'yarn.lock': '__metadata:' }, 'yarn@4.5.0', /cli-dist@4\.5\.0 &&\nyarn install --immutable$/],
    [{ 'bun.lockb': Buffer.of(0, 255) }, undefined, / bun@1 &&\nbun install --frozen-lockfile$/],
    [{}, 'pnpm@1; touch x', /^npm install --no-package-lock$/],
  ])('installs with the right package manager (%#)', async (files, packageManager, setup) => {
    expect((await settingsOf({ ...files, 'package.json': { ...VITE, packageManager } })).setup).toMatch(
      setup,
    );
  });

  test.each([
    [{ '.nvmrc': '\ufeff# pinned\r\nv20.11.1\r\n' }, undefined, '20.11.1'],
    [{ '.nvmrc': 'lts/Jod' }, undefined, '22'],
    [{ '.nvmrc': 'lts/*' }, undefined, null],
    [{ '.node-version': '24.1.0' }, '20', null],
    [{ '.tool-versions': 'ruby 3.3.0\nnodejs 22.1.0' }, undefined, '22.1.0'],
    [{}, '>=18.17.0', null],
    [{}, '^20.10.0 || ^22.11.0', '22'],
    [{}, '>=18 <21', '18'],
    [{}, '20.x', '20'],
  ])('honours the Node version (%#)', async (files, node, tag) => {
    const { image } = await settingsOf({ ...files, 'package.json': { engines: { node } } });
    expect(image).toBe(tag && `docker.io/library/node:${tag}`);
  });

  test('gives each app of a workspace a service and a port, and libraries none', async () => {
    const { settings, sources } = await proposal({
      'package.json': { scripts: { dev: 'turbo dev' } },
      'pnpm-lock.yaml': "lockfileVersion: '9.0'",
      'pnpm-workspace.yaml': "packages:\r\n  - 'apps/*'\r\n  - ./packages/**\r\n  - '!apps/old'\r\n",
      'apps/admin/package.json': { scripts: { dev: 'next dev' } },
      'apps/old/package.json': VITE,
      'apps/web/package.json': { scripts: { dev: 'next dev --turbo' } },
      'apps/one/package.json': { scripts: { dev: 'vite --port 5173' } },
      'apps/two/package.json': VITE,
      'packages/ui/package.json': { scripts: { dev: 'vite build --watch' } },
      'packages/db/package.json': { devDependencies: { prisma: '*' } },
      'packages/db/prisma/schema.prisma': '',
    });
    expect(
      Object.entries(settings.services).map(
        ([name, { port, command, cwd }]) => `${name} ${port} ${cwd}: ${command}`,
      ),
    ).toEqual([
      'web 3000 apps/web: pnpm run dev',
      'admin 3001 apps/admin: pnpm run dev',
      'one 5173 apps/one: pnpm run dev',
      'two 5174 apps/two: pnpm run dev --port $PORT',
    ]);
    expect(settings.migrate).toBe('(cd packages/db && pnpm exec prisma db push)');
    expect(sources).toMatchObject({ setup: 'pnpm-lock.yaml', services: 'package.json' });
  });
});

test.each([
  [
    'uv',
    { 'uv.lock': '', 'pyproject.toml': '[project]', '.python-version': '3.13', 'main.py': 'api = FastAPI()' },
    null,
    /uv sync --frozen$/,
    /uvicorn main:api/,
    8000,
  ],
  [
    'Flask',
    { 'requirements.txt': '', '.python-version': '3.12.4', 'app.py': 'app = Flask(__name__)' },
    'python:3.12',
    /-r requirements\.txt$/,
    /flask --app app/,
    5000,
  ],
  [
    'Django',
    { 'pyproject.toml': '[project]\nrequires-python = ">=3.10"', 'src/manage.py': '' },
    null,
    /install -e \.$/,
    /runserver/,
    8000,
  ],
  [
    'Go',
    { 'go.mod': 'module x\r\n\r\ngo 1.23.2\r\n', 'cmd/web/main.go': 'ListenAndServe(":8081", nil)' },
    'golang:1.23',
    /^go mod download$/,
    /^go run \.\/cmd\/web$/,
    8081,
  ],
  [
    'Rust',
    { 'Cargo.toml': '', 'src/main.rs': 'bind("0.0.0.0:3030")' },
    'rust:1',
    /^cargo fetch$/,
    /^cargo run$/,
    3030,
  ],
  [
    'Rails',
    { Gemfile: '', '.ruby-version': 'ruby-3.3.5', 'config/application.rb': '' },
    'ruby:3.3.5',
    /^bundle install$/,
    /rails server/,
    3000,
  ],
  [
    'Poetry',
    { 'pyproject.toml': '', 'poetry.lock': '', 'app.py': 'import streamlit as st' },
    null,
    /poetry install/,
    /streamlit run app\.py/,
    8501,
  ],
  [
    'Pipenv',
    { Pipfile: '', 'Pipfile.lock': '', 'manage.py': '' },
    null,
    /pipenv sync --dev$/,
    /runserver/,
    8000,
  ],
  ['HTML', { 'index.html': '' }, null, /^$/, /http\.server/, 5500],
])('%s is recognised', async (_, files, image, setup, command, port) => {
  expect(await settingsOf(files)).toMatchObject({
    image: image && `docker.io/library/${image}`,
    setup: expect.stringMatching(setup),
    services: { web: { command: expect.stringMatching(command), port, frontend: true } },
  });
});

test('a backend and a frontend get one image, and a service each', async () => {
  const { containerfile, setup, services } = await settingsOf({
    'backend/manage.py': '',
    'backend/requirements/local.txt': '',
    '.python-version': '3.13',
    'frontend/package.json': VITE,
  });
  expect(containerfile.contents).toMatch(/^FROM \S+python:3\.13\nCOPY --from=\S+node:24 /);
  expect(setup).toMatch(/^\(cd backend && .* -r requirements\/local\.txt\) &&\n\(cd frontend && npm install/);
  expect(services).toMatchObject({ backend: { port: 8000, cwd: 'backend' }, frontend: { port: 5173 } });
});

test('what git ignores is no part of the proposal', async () => {
  const folder = makeProject({ '.gitignore': 'out\n', 'package.json': VITE });
  writeFiles(folder, { 'out/package.json': VITE });
  expect((await propose(folder)).settings.setup).toBe('npm install --no-package-lock');
});

test('a Procfile names the services', async () => {
  const { services, migrate } = await settingsOf({
    'Procfile.dev': '# dev\r\nweb: serve -p 4100\r\n\r\ncss: watch\r\nrelease: up\r\n',
  });
  expect(services).toEqual({
    web: { command: 'serve -p 4100', port: 4100, frontend: true },
    css: { command: 'watch', frontend: false },
  });
  expect(migrate).toBe('up');
});

describe('devcontainer.json', () => {
  test('gives its build, ports, variables and create commands, and lists what is left', async () => {
    const found = await proposal({
      '.devcontainer/Dockerfile': 'ARG V=1\nFROM a:$V AS dev\nFROM dev AS prod\n',
      '.devcontainer/devcontainer.json': {
        build: { dockerfile: 'Dockerfile', args: { V: '2' }, target: 'dev', options: ['--privileged'] },
        forwardPorts: [3000, 'db:5432'],
        // biome-ignore lint/suspicious/noTemplateCurlyInString: the format's own syntax
        remoteEnv: { STOLEN: '${localEnv:HOME}', PATH: '${containerEnv:PATH}:/x' },
        onCreateCommand: ['echo', 'a b'],
        postCreateCommand: { one: 'cd x; make' },
        initializeCommand: 'on-the-host',
        mounts: ['source=/,target=/host'],
        customizations: {},
      },
    });
    expect(found.settings).toEqual({
      ...NO_SETTINGS,
      containerfile: {
        path: '.devcontainer/Dockerfile',
        context: '.devcontainer',
        contents: 'ARG V="2"\nFROM a:$V AS dev\n',
      },
      ports: [3000, 5432],
      env: { STOLEN: '', PATH: '$PATH:/x' },
      setup: "echo 'a b' &&\nsh -c 'cd x; make'",
    });
    expect(notesOf(found)).toEqual([
      'customizations',
      expect.stringMatching(/^initializeCommand, mounts, build\.options \(never followed/),
    ]);
  });

  test('cannot build from outside the project', async () => {
    const found = await proposal({
      '.devcontainer.json': { build: { dockerfile: 'File', context: '..' } },
      File: 'FROM a',
    });
    expect(found.settings).toEqual(NO_SETTINGS);
    expect(notesOf(found)).toEqual(['Not used. ".." lies outside the project.']);
  });
});

describe('Compose', () => {
  test('gives companions for image services, and none of their mounts or privileges', async () => {
    const found = await proposal({
      '.env': 'export TAG=17\r\n',
      'docker-compose.yml': `x-common: &common { restart: always }
services:
  db:
    <<: *common
    image: postgres:\${TAG}
    ports: ["127.0.0.1:5433:5432"]
    environment: { POSTGRES_PASSWORD: "\${PASSWORD:-dev}", HOME: null }
    volumes: [data:/var/lib/postgresql/data, /:/host]
    cap_add: [ALL]
  test-db: { image: postgres }
  cache: { image: redis, command: redis-server --save "60 1" }
  app: { image: node, volumes: [".:/app"], environment: [DATABASE_URL=postgres://db/x?a=b] }
`,
      'compose.override.yaml': 'services: { db: { environment: [POSTGRES_DB=mine] } }',
    });
    expect(found.settings.companions).toEqual({
      db: {
        image: 'postgres:17',
        port: 5432,
        forward: { 5433: 5432 },
        env: { POSTGRES_PASSWORD: 'dev', POSTGRES_DB: 'mine' },
        data: ['/var/lib/postgresql/data'],
      },
      cache: { image: 'redis', port: 6379, command: ['redis-server', '--save', '60 1'] },
    });
    expect(found.settings.env).toEqual({ DATABASE_URL: 'postgres://db/x?a=b' });
    expect(notesOf(found)).toEqual([
      'db: the mount of /, cap_add',
      'test-db: no companion. Another one has port 5432.',
      "app: no companion, since it runs the project's own code.",
    ]);
    const shown = describeSettings(found.settings, found.sources);
    for (const part of [
      'postgres:17',
      '5433 to 5432',
      'POSTGRES_PASSWORD=dev',
      '"60 1"',
      'from docker-compose.yml',
    ])
      expect(shown).toContain(part);
  });

  test('any file gives valid settings or a note, and never keeps the project from opening', async () => {
    const keys = fc.constantFrom('ports', 'volumes', 'environment', 'command', 'expose', 'build', 'env_file');
    const service = fc
      .dictionary(keys, fc.oneof(fc.jsonValue(), fc.array(fc.string())))
      .map((rest) => ({ image: 'a', ...rest }));
    const nearly = fc.dictionary(fc.string(), service).map((services) => JSON.stringify({ services }));
    await fc.assert(
      fc.asyncProperty(fc.oneof(fc.string(), nearly), async (text) => {
        expect((await settingsOf({ 'compose.yaml': text, 'package.json': VITE })).services.web.port).toBe(
          5173,
        );
      }),
    );
    expect(notesOf(await proposal({ 'compose.yaml': 'services:\n  a: [\n' })).join()).toContain('line 3');
  });

  test('words survive quoting, and text survives escaping', async () => {
    await fc.assert(
      fc.property(fc.array(fc.string()), (words) => {
        expect(splitWords(words.map(quote).join(' '))).toEqual(words);
        expect(interpolate(words.join().split('$').join('$$'), {})).toBe(words.join());
      }),
    );
  });
});

test("a folder's name stays a name in a proposed command", () => {
  const name = "-a $(b) 'c'";
  const cwd = folderWith({ [`${name}/here`]: '' });
  expect(execFileSync('sh', ['-c', inFolder(name, 'ls')], { cwd, encoding: 'utf8' })).toBe('here\n');
});

test('ignored .env files and small databases are offered at any depth', async () => {
  const folder = makeProject({
    '.gitignore': '.env*\n!.env.example\ndata\nnode_modules\n',
    '.env.example': '',
  });
  const names = [
    '.env.production',
    'a/b/c/.env.local',
    'data/dev.sqlite3',
    'data/dev.sqlite3-wal',
    'node_modules/x/.env',
  ];
  writeFiles(folder, {
    ...Object.fromEntries(names.map((name) => [name, ''])),
    'data/big.db': Buffer.alloc(51 * 2 ** 20),
  });
  const offers = await ignoredFiles(folder, await scanLayout(folder));
  expect(offers.map(({ name, suggested }) => `${name} ${suggested}`).sort()).toEqual(
    names.slice(0, 4).map((name, index) => `${name} ${index > 0}`),
  );
});

test('private folders: installs everywhere, caches only in place, and none behind a link', async () => {
  const folder = folderWith({
    'package.json': { workspaces: ['apps/*'] },
    'apps/web/package.json': {},
    'apps/web/app/page.js': '',
    'api/requirements.txt': '',
    'api/env/pyvenv.cfg': '',
    'test/fixtures/x/package.json': {},
  });
  const plan = (kind) => planFolders({}, { workspace: { kind, path: folder }, settings: NO_SETTINGS });
  const installs = ['api/.venv', 'apps/web/node_modules', 'node_modules'];
  expect(await plan('clone')).toMatchObject({ dependencies: installs, caches: [] });
  expect(await plan('in-place')).toMatchObject({
    dependencies: installs,
    caches: ['api/env', 'apps/web/.next'],
  });
  writeFiles(folder, { 'yarn.lock': '__metadata:' });
  expect((await plan('clone')).dependencies).toEqual(['api/.venv']);
  symlinkSync(tempFolder(), path.join(folder, 'link'));
  const folders = ['link/node_modules', 'gone/node_modules', 'api/.venv'].map((way) => ({ path: way }));
  expect(await mountable(folder, folders)).toEqual([{ path: 'api/.venv' }]);
});

test('a missing network is noticed wherever the output is cut, and once', async () => {
  const output = 'npm error \x1b[31mcode\x1b[0m getaddrinfo EAI_AGAIN example\n';
  await fc.assert(
    fc.property(fc.nat(output.length), (cut) => {
      const sniff = networkSniffer();
      expect([output.slice(0, cut), output.slice(cut), 'more'].filter((piece) => sniff(piece))).toHaveLength(
        1,
      );
    }),
  );
  expect(networkSniffer()('connect ECONNREFUSED 127.0.0.1:5432')).toBe(false);
});
