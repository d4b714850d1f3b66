import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { Berth } from '../support/berth.ts';
import { describeDesktop, desktopEnv, ELECTRON } from '../support/desktop.ts';
import { request } from '../support/http.ts';
import { makeProject, ROOT, tempFolder, writeFiles } from '../support/project.ts';

const SLOW = { timeout: 900_000 };
const run = async (file, args, options = {}) =>
  (await promisify(execFile)(file, args, { maxBuffer: 1e8, ...options })).stdout.trim();
/** Without what the npm that runs these tests says about its own project. */
const OUTSIDE = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_/i.test(name)));

const SOURCES = {
  'the packed tarball': async () => {
    const folder = tempFolder();
    await run('npm', ['pack', '--pack-destination', folder], { cwd: ROOT, env: OUTSIDE });
    return path.join(folder, readdirSync(folder)[0]);
  },
  'a git URL': async () =>
    `git+${pathToFileURL(ROOT)}#${await run('git', ['rev-parse', 'HEAD'], { cwd: ROOT })}`,
};

/** The variables of a Podman that has no image, and asks no registry. */
function emptyEngine() {
  const folder = tempFolder();
  const quoted = (name) => JSON.stringify(path.join(folder, name));
  writeFiles(folder, {
    'storage.conf': `[storage]\ndriver = "overlay"\ngraphroot = ${quoted('root')}\nrunroot = ${quoted('run')}\n[storage.options.overlay]\nskip_mount_home = "true"\n`,
    'registries.conf': '[[registry]]\nlocation = "docker.io"\nblocked = true\n',
  });
  return {
    CONTAINERS_STORAGE_CONF: path.join(folder, 'storage.conf'),
    CONTAINERS_REGISTRIES_CONF: path.join(folder, 'registries.conf'),
  };
}

test.for(Object.keys(SOURCES))(
  'npm install -g of %s gives a berth that builds its image and runs the main job',
  SLOW,
  async (source) => {
    const prefix = tempFolder();
    await run('npm', ['install', '--global', '--prefix', prefix, await SOURCES[source]()], {
      cwd: prefix,
      env: OUTSIDE,
    });
    const installed = path.join(prefix, 'lib/node_modules/berth');
    for (const file of ['Containerfile', 'image-from-debian.sh', 'sample/berth.json'])
      expect(existsSync(path.join(installed, 'resources', file))).toBe(true);

    const { env } = new Berth({ env: emptyEngine() });
    const berth = (...args) => run(path.join(prefix, 'bin/berth'), args, { cwd: prefix, env });
    try {
      await expect(berth('doctor')).rejects.toMatchObject({ stdout: expect.stringContaining('failed') });
      const services = { web: { command: 'python3 -m http.server 8000', port: 8000 } };
      const id = await berth('new', makeProject({ 'berth.json': { services } }), '--yes');
      await berth('exec', id, '--', 'sh', '-c', 'echo edited > index.html');
      const url = await berth('url', id, '8000');
      await expect.poll(async () => (await request(url)).text).toBe('edited\n');
      await berth('rm', id, '--force');
    } finally {
      await berth('quit');
    }
  },
);

describeDesktop('the packaged Linux app', () => {
  test('has every file that it needs, and its window runs the main job', SLOW, async () => {
    const output = tempFolder();
    const dist = process.env.BERTH_ELECTRON_DIST ?? path.dirname(ELECTRON);
    const version = await run(path.join(dist, 'electron'), ['-p', 'process.versions.electron'], {
      env: { ELECTRON_RUN_AS_NODE: '1' },
    });
    const { build } = await import('electron-builder');
    // An Electron before 29 lacks one of the fuses.
    const config = parse(readFileSync(path.join(ROOT, 'electron-builder.yml'), 'utf8'));
    if (Number.parseInt(version, 10) < 29) delete config.electronFuses.grantFileProtocolExtraPrivileges;
    writeFiles(output, {
      'config.json': { ...config, electronDist: dist, electronVersion: version, directories: { output } },
    });
    await build({
      projectDir: ROOT,
      linux: ['dir'],
      publish: 'never',
      config: path.join(output, 'config.json'),
    });

    const app = path.join(output, 'linux-unpacked');
    const unpacked = readdirSync(path.join(app, 'resources/app.asar.unpacked'), { recursive: true }).join(
      '\n',
    );
    for (const file of [
      /^dist\/guest\.cjs$/m,
      /^dist\/page\.cjs$/m,
      /^dist\/worker\.cjs$/m,
      /^resources\/Containerfile$/m,
      /^resources\/sample\/berth\.json$/m,
      /node-pty\/.*pty\.node$/m,
      /better-sqlite3\/.*linux.*\.node$/m,
    ])
      expect(unpacked).toMatch(file);

    // The archive's own core, under plain Node, shows that no package or page is missing from it.
    const contents = tempFolder();
    (await import('@electron/asar')).extractAll(path.join(app, 'resources/app.asar'), contents);
    await using berth = new Berth();
    const serve = `const core = await (await import(process.argv[1])).startCore(JSON.parse(process.argv[2]), 'serve'); process.on('SIGTERM', core.quit); console.log('up'); await core.ended; process.exit()`;
    mkdirSync(path.join(berth.home, 'lease'));
    const home = JSON.stringify({
      data: berth.home,
      named: berth.home,
      id: 'packaged',
      runtime: tempFolder(),
    });
    const core = spawn(
      process.execPath,
      ['--input-type=module', '-e', serve, path.join(contents, 'dist/core.js'), home],
      { stdio: ['ignore', 'pipe', 'inherit'] },
    );
    expect(String(await once(core.stdout, 'readable').then(() => core.stdout.read()))).toBe('up\n');

    const env = { ...(await desktopEnv(berth)), ELECTRON_RUN_AS_NODE: '1' };
    try {
      const check = [path.join(ROOT, 'scripts/check-app.mjs'), path.join(app, 'berth-desktop'), '--main-job'];
      expect(await run(process.execPath, [...check, '--attached'], { env })).toContain('lands on a branch');
    } finally {
      core.kill();
      await once(core, 'exit');
    }
  });
});
