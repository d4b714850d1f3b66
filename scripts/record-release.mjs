// Has a released Berth write a data folder, and saves it with what it made in Podman as the fixture of
// test/store/upgrade.integration.test.ts. It needs Podman's overlay driver and a built checkout of that release:
//   node --experimental-transform-types scripts/record-release.mjs CHECKOUT
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as delay } from 'node:timers/promises';
import { call, ScriptedModel, say } from '../test/support/model.ts';

const checkout = path.resolve(process.argv[2]);
const { version } = JSON.parse(readFileSync(path.join(checkout, 'package.json'), 'utf8'));
const { connectApi } = await import(path.join(checkout, 'src-main/api/client.ts'));
const root = mkdtempSync(path.join(realpathSync(tmpdir()), 'berth-release-'));
const home = path.join(root, 'data');
const env = { ...process.env, BERTH_HOME: home };
const command = path.join(checkout, 'dist/cli.js');

const run = (program, ...args) => execFileSync(program, args, { encoding: 'utf8', env }).trim();
const berth = (...args) => run(process.execPath, command, ...args);
const sh = (id, script) => berth('exec', id, '--', 'sh', '-c', script);
const owned = (...list) =>
  run('podman', ...list, '--quiet', `--filter=label=dev.berth.home=${home}`)
    .split('\n')
    .filter(Boolean);
const inspect = (kind, name) => JSON.parse(run('podman', kind, 'inspect', name))[0];

function makeFolder(name, files) {
  const folder = path.join(root, name);
  mkdirSync(folder);
  for (const [file, contents] of Object.entries(files)) writeFileSync(path.join(folder, file), contents);
  return folder;
}

async function work(api, model) {
  const shop = makeFolder('shop', {
    '.gitignore': '.env\nnode_modules\n',
    '.env': 'KEY=copied\n',
    'package.json': '{}\n',
    'index.html': 'first\n',
    'berth.json': JSON.stringify({
      setup: 'echo run >> node_modules/runs; cp index.html node_modules/generated; echo sealed > /opt/setup',
      copy: ['.env'],
      services: { web: { command: 'exec python3 -m http.server $PORT', port: 8000, frontend: true } },
      companions: {
        db: {
          image: 'localhost/berth-base',
          port: 5000,
          data: ['/data'],
          command: [
            'node',
            '-e',
            `http.createServer((request, response) => {
              if (request.url !== '/') fs.appendFileSync('/data/rows', request.url);
              response.end(fs.readFileSync('/data/rows', { flag: 'a+' }));
            }).listen(5000)`,
          ],
        },
      },
    }),
  });
  const git = (...args) => run('git', '-C', shop, ...args);
  git('init', '--quiet', '--template=', '--initial-branch=main');
  git('config', 'user.name', 'Test');
  git('config', 'user.email', 'test@localhost');
  git('add', '--all');
  git('commit', '--quiet', '--message=Start');
  writeFileSync(path.join(shop, 'notes.txt'), 'carried in\n');

  const clone = berth('new', shop, '--yes', '--name=Clone');
  const mark = (text) =>
    sh(clone, `echo ${text} | tee index.html node_modules/own /opt/own; curl -s localhost:5000/${text}`);
  mark('early');
  sh(clone, 'git commit --quiet --all --message="Early work"');
  const checkpoint = berth('checkpoint', clone);
  mark('late');
  await api.agent.models.save.mutate({ url: model.url, model: 'scripted' });
  model.play(call('run', { command: 'echo by the agent > agent.txt' }), say('I wrote agent.txt.'));
  await api.agent.send.mutate({ id: clone, text: 'Write a file' });
  while ((await api.agent.history.query({ id: clone })).rows.at(-1)?.kind !== 'end') await delay(100);
  const { hash, encoding } = await api.files.open.query({ id: clone, path: 'index.html' });
  const unsaved = { text: 'not saved yet\n', hash, encoding };
  await api.files.keepUnsaved.mutate({ id: clone, path: 'index.html', unsaved });
  const link = await api.share.create.mutate({ id: clone, listen: '127.0.0.1' });
  const fork = berth('fork', clone);
  berth('status', fork, 'completed');

  const inPlace = berth('new', shop, '--yes', '--in-place', '--name=In place');
  sh(inPlace, 'echo in place > node_modules/own');
  berth('pause', inPlace);
  const plain = berth('new', makeFolder('plain', { 'a.txt': 'a\n' }), '--yes', '--name=Plain');
  const copy = berth('fork', plain);
  sh(copy, 'echo copy > a.txt');
  const create = async (request) => (await api.sessions.create.mutate(request)).id;
  const task = await create({ folder: shop, name: 'Task', status: 'todo', description: 'For later' });
  const waiting = await create({ folder: makeFolder('new', { 'berth.json': '{"setup":"true"}' }) });
  return { sessions: { clone, fork, inPlace, plain, copy, task, waiting }, checkpoint, link };
}

/** Saves the files of each image, volume and container under `podman/`, and gives the rest as plain data. */
function recordPodman() {
  const save = (name, folder) => run('cp', '-a', folder, path.join(root, 'podman', name));
  mkdirSync(path.join(root, 'podman'));
  const images = [...new Set(owned('images'))].reverse().map((id) => {
    const { Id, Parent, Labels, GraphDriver } = inspect('image', id);
    save(Id, GraphDriver.Data.UpperDir);
    return { id: Id, parent: Parent, labels: Labels };
  });
  const containers = owned('ps', '--all').map((id) => {
    const { Name, Image, Config, GraphDriver } = inspect('container', id);
    save(Name, GraphDriver.Data.UpperDir);
    return { name: Name, image: Image, labels: Config.Labels };
  });
  // The guest's runtime is large, holds nothing of the user's, and is made again when it is missing.
  const volumes = owned('volume', 'ls')
    .filter((name) => !name.includes('-runtime-'))
    .map((name) => {
      const { Labels, Mountpoint } = inspect('volume', name);
      save(name, Mountpoint);
      return { name, labels: Labels };
    });
  return { baseImage: inspect('image', 'localhost/berth-base').Id, images, containers, volumes };
}

const model = await new ScriptedModel().start();
const server = spawn(process.execPath, [command, 'serve'], { env, stdio: ['ignore', 'pipe', 'inherit'] });
const ended = once(server, 'exit');
try {
  await once(createInterface({ input: server.stdout }), 'line');
  const { api } = connectApi(JSON.parse(readFileSync(path.join(home, 'lease/address.json'), 'utf8')));
  await api.settings.update.mutate({ turnedAwaySeconds: 3600, sandboxLimit: 100 });
  const made = await work(api, model);
  server.kill();
  await ended;
  const fixture = path.join(import.meta.dirname, `../test/fixtures/release-${version}`);
  mkdirSync(fixture, { recursive: true });
  const record = { root, ...made, ...recordPodman() };
  writeFileSync(path.join(fixture, 'record.json'), `${JSON.stringify(record, null, 2)}\n`);
  const leftOut = ['kit', 'lease', 'berth.log'].map((name) => `--exclude=./data/${name}`);
  run('tar', '-czf', path.join(fixture, 'files.tar.gz'), '-C', root, ...leftOut, '.');
} finally {
  server.kill();
  await Promise.all([ended, model.stop()]);
  for (const id of owned('ps', '--all')) run('podman', 'rm', '--force', id);
  for (const kind of ['volume', 'network', 'image'])
    for (const name of owned(kind, 'ls')) run('podman', kind, 'rm', '--force', name);
  rmSync(root, { recursive: true, force: true });
}
