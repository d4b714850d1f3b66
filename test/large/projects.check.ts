import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { request } from '../support/http.ts';
import { testImage } from '../support/images.ts';
import { makeProject, writeFiles } from '../support/project.ts';

const berth = useBerth();

async function pageOf({ id, ports: [{ port, url }] }) {
  await expect
    .poll(async () => (await berth.api.preview.listening.query({ id })).map((each) => each.port))
    .toContain(port);
  return (await request(url)).text;
}

test('a pnpm monorepo with Next.js and PostgreSQL runs as proposed, and again with no network', async () => {
  const folder = makeProject({
    'package.json': { private: true, packageManager: 'pnpm@10.18.0' },
    'pnpm-workspace.yaml': 'packages: [apps/*, packages/*]\n',
    '.gitignore': 'node_modules\n.next\n.env*\n',
    'compose.yaml': `services:
  db:
    image: ${await testImage('postgres')}
    ports: ["5433:5432"]
    environment: { POSTGRES_USER: shop, POSTGRES_DB: shop, POSTGRES_PASSWORD: secret }
`,
    'packages/db/package.json': {
      name: 'db',
      scripts: { 'db:migrate': 'node --env-file=../../apps/web/.env.local migrate.js' },
      dependencies: { pg: '8' },
    },
    'packages/db/index.js':
      "exports.pool = new (require('pg').Pool)({ connectionString: process.env.DATABASE_URL, allowExitOnIdle: true });",
    'packages/db/migrate.js': `require('.').pool.query("create table boats as select 'Dinghy' as name");`,
    'apps/web/package.json': {
      name: 'web',
      scripts: { dev: 'next dev' },
      dependencies: { next: '16', react: '19', 'react-dom': '19', db: 'workspace:*' },
    },
    'apps/web/app/layout.js': 'export default ({ children }) => <html><body>{children}</body></html>;',
    'apps/web/app/page.js':
      "import { pool } from 'db';\nexport default async () => <h1>{(await pool.query('select name from boats')).rows[0].name}</h1>;",
  });
  writeFiles(folder, { 'apps/web/.env.local': 'DATABASE_URL=postgres://shop:secret@localhost:5433/shop\n' });
  const session = await berth.open(folder, { inPlace: true });
  expect(await pageOf(session)).toContain('<h1>Dinghy</h1>');
  expect(execFileSync('ls', ['-A', `${folder}/apps/web/.next`], { encoding: 'utf8' })).toBe('');
  await berth.api.sandbox.stop.mutate({ id: session.id });

  const { id } = await berth.open(folder, { overrides: { network: 'none', copy: ['apps/web/.env.local'] } });
  await expect
    .poll(async () => (await berth.run(id, 'curl -s localhost:3000')).stdout)
    .toContain('<h1>Dinghy</h1>');
});

test.each([
  ['npm@10.9.0', {}],
  ['yarn@1.22.22', {}],
  ['yarn@4.5.0', {}],
  ['yarn@4.5.0', { '.yarnrc.yml': 'nodeLinker: node-modules' }],
  ['bun@1.2.0', {}],
])('a workspace of %s installs, and runs offline (%#)', async (packageManager, files) => {
  const folder = makeProject({
    ...files,
    'package.json': {
      private: true,
      packageManager,
      workspaces: ['apps/*', 'packages/*'],
      dependencies: { ms: '2.1.2' },
    },
    'packages/plain/package.json': { name: 'plain', version: '1.0.0' },
    'apps/web/package.json': {
      name: 'web',
      version: '1.0.0',
      scripts: { dev: 'node server.js' },
      dependencies: { ms: '2.1.3' },
    },
    'apps/web/server.js':
      "require('node:http').createServer((_, reply) => reply.end(require('ms/package.json').version)).listen(3000);",
  });
  const session = await berth.open(folder);
  expect(await pageOf(session)).toBe('2.1.3');
  const [name, version] = packageManager.split('@');
  expect(await berth.sh(session.id, `${name} --version`)).toBe(version);
});

test('a folder of HTML is served', async () => {
  expect(await pageOf(await berth.open(makeProject({ 'index.html': 'hello' }, { repository: false })))).toBe(
    'hello',
  );
});
