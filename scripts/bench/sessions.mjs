import { existsSync } from 'node:fs';
import path from 'node:path';
import { CACHE, must } from '../support/tools.mjs';
import { IMAGE, medians, podman, report, run, time, ULIMITS } from './harness.mjs';

function devcontainerCli() {
  const prefix = path.join(CACHE, 'devcontainers-cli');
  const script = path.join(prefix, 'node_modules/@devcontainers/cli/devcontainer.js');
  if (!existsSync(script)) must('npm', ['install', '--prefix', prefix, '@devcontainers/cli']);
  return script;
}

const INSTALL_300_MB = `node -e "for (let i = 0; i < 15000; i++) { fs.mkdirSync('node_modules/' + (i >> 5), { recursive: true }); fs.writeFileSync('node_modules/' + (i >> 5) + '/' + i, crypto.getRandomValues(new Uint8Array(20000))); }"`;

export async function sessions(bench) {
  const devcontainer = devcontainerCli();
  const plain = await bench.project([
    ['.devcontainer/devcontainer.json', { image: IMAGE, runArgs: ULIMITS, updateRemoteUserUID: false }],
    ['berth.json', {}],
  ]);
  const heavy = await bench.project([
    ['package.json', {}],
    ['berth.json', { setup: INSTALL_300_MB }],
  ]);
  await bench.open(heavy);

  const berthNew = (folder) => async () => {
    let id;
    const ms = await time(async () => (id = await bench.cli('new', folder, '--yes')));
    await bench.api.sessions.remove.mutate({ id, force: true });
    return ms;
  };
  const [first, further, peer] = await medians(7, berthNew(plain), berthNew(heavy), async () => {
    let answer;
    const ms = await time(
      async () =>
        (answer = await run(process.execPath, [
          devcontainer,
          'up',
          '--docker-path=podman',
          `--workspace-folder=${plain}`,
        ])),
    );
    await podman('rm', '--force', '--time=0', JSON.parse(answer).containerId);
    return ms;
  });
  report('`berth new`, no setup', first, 'ms', { peer, beside: '`devcontainer up`', atMost: 0.5 });
  report('A further session with 300 MB of dependencies', further, 'ms', {
    peer: first,
    beside: 'the row above',
    atMost: 2,
  });

  for (const count of [20, 200]) {
    while ((await bench.api.sessions.list.query()).length < count)
      await bench.api.sessions.create.mutate({ folder: plain, yes: true, status: 'todo' });
    const [ms] = await medians(21, () => time(() => bench.api.sessions.list.query()));
    report(`Listing ${count} sessions`, ms, 'ms');
  }
}
