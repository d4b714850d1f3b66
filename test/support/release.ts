import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import Database from 'better-sqlite3';
import { podman } from './berth.ts';
import { ROOT, tempFolder } from './project.ts';

const sha256 = (text) => createHash('sha256').update(text).digest('hex');

/** Below the ranges from which Berth and the system pick, with a block for each test worker, so that none is taken meanwhile. */
let nextPort = 10_100 + (Number(process.env.VITEST_POOL_ID) % 9) * 200 + (process.pid % 150);

export async function freePort() {
  for (;;) {
    const port = nextPort++;
    const server = net.createServer().listen(port, '127.0.0.1');
    if (await once(server, 'listening').catch(() => null))
      return once(server.close(), 'close').then(() => port);
  }
}

async function rewriteDatabase(file, rewrite) {
  const db = new Database(file);
  db.function('rewrite', rewrite);
  for (const table of db.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").pluck().all()) {
    for (const { name } of db.pragma(`table_info(${table})`))
      db.exec(`UPDATE "${table}" SET "${name}" = rewrite("${name}") WHERE typeof("${name}") = 'text'`);
  }
  for (const port of db.prepare('SELECT host_port FROM ports').pluck().all())
    db.prepare('UPDATE ports SET host_port = ? WHERE host_port = ?').run(await freePort(), port);
  db.close();
}

/** The key of the one seal. It is a hash of the project's path and the base image, among other things. */
function sealKey(folder, project, baseImage) {
  const { setup } = JSON.parse(readFileSync(path.join(folder, 'berth.json'), 'utf8'));
  const manifests = { 'package.json': sha256(readFileSync(path.join(folder, 'package.json'))) };
  return sha256(JSON.stringify([project, baseImage, setup, {}, manifests, ['node_modules']]));
}

/**
 * Unpacks what scripts/record-release.mjs saved, as if that release had run in a new folder on this
 * computer's default image. Only paths, port numbers and what derives from them are rewritten.
 */
export async function unpackRelease(version) {
  const fixture = path.join(ROOT, `test/fixtures/release-${version}`);
  const record = JSON.parse(readFileSync(path.join(fixture, 'record.json'), 'utf8'));
  const root = tempFolder('release');
  const [home, project] = [path.join(root, 'data'), path.join(root, 'shop')];
  execFileSync('tar', ['-xzpf', path.join(fixture, 'files.tar.gz'), '--no-same-owner', '-C', root]);

  const baseImage = podman('image', 'inspect', '--format={{.Id}}', 'localhost/berth-base');
  const prefix = (folder) => `berth-${sha256(folder).slice(0, 8)}-`;
  const link = new URL(record.link);
  const port = await freePort();
  const renamed = new Map([
    [record.root, root],
    [prefix(`${record.root}/data`), prefix(home)],
    [record.baseImage, baseImage],
    [sealKey(project, `${record.root}/shop`, record.baseImage), sealKey(project, project, baseImage)],
    [`"port":${link.port}`, `"port":${port}`],
  ]);
  link.port = `${port}`;
  const rewrite = (text) => [...renamed].reduce((result, [from, to]) => result.replaceAll(from, to), text);
  const flags = (labels) =>
    Object.entries(labels).map(([name, value]) => `--label=${name}=${rewrite(value)}`);
  const filesOf = (name) => execFileSync('tar', ['-c', '-C', path.join(root, 'podman', name), '.']);
  const makeContainer = (name, image, labels, saved) => {
    podman('create', `--name=${name}`, '--network=none', ...flags(labels), rewrite(image), 'true');
    execFileSync('podman', ['cp', '-', `${name}:/`], { input: filesOf(saved) });
  };

  for (const { id, parent, labels } of record.images) {
    const name = `${prefix(home)}${id.slice(0, 12)}`;
    makeContainer(name, parent, labels, id);
    renamed.set(id, podman('commit', '--quiet', name, `localhost/berth-environment:${name}`));
    podman('rm', name);
  }
  for (const { name, labels } of record.volumes) {
    podman('volume', 'create', ...flags(labels), rewrite(name));
    execFileSync('podman', ['volume', 'import', rewrite(name), '-'], { input: filesOf(name) });
  }
  for (const { name, image, labels } of record.containers) makeContainer(rewrite(name), image, labels, name);
  // Its copy is made anew from it at each start.
  await rewriteDatabase(path.join(home, 'berth.db'), rewrite);
  return { home, project, link, ...record.sessions, checkpoint: record.checkpoint };
}
