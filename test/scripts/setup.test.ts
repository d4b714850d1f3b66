import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { consentFor, isYes } from '../../scripts/setup/consent.mjs';
import { installEnvironment, needsInstall, recordInstall } from '../../scripts/setup/dependencies.mjs';
import { installCommands, offers, pickManager } from '../../scripts/setup/install-commands.mjs';
import { cacheFolder, isNewEnough } from '../../scripts/setup/node.mjs';
import { planFor } from '../../scripts/setup/plan.mjs';
import { findChromium, needsVirtualDisplay } from '../../scripts/setup/test-tools.mjs';

function folderWith(files) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'berth setup-')));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text, { mode: 0o755 });
  }
  return root;
}

describe('choosing Node', () => {
  it.each([
    ['v9.11.2', false],
    ['v23.11.0', false],
    ['v24.3.0', false],
    ['24.4.0', true],
    ['v24.19.1', true],
    ['v25.0.0', true],
    ['v100.1.0', true],
    ['', false],
  ])('"%s" is new enough: %s', (version, expected) => {
    expect(isNewEnough(version)).toBe(expected);
  });

  it('keeps a fetched Node in the cache folder, ignoring a relative XDG_CACHE_HOME', () => {
    expect(cacheFolder('linux', { XDG_CACHE_HOME: '/c' }, '/h')).toBe(join('/c/berth'));
    expect(cacheFolder('linux', { XDG_CACHE_HOME: 'c' }, '/h')).toBe(join('/h/.cache/berth'));
    expect(cacheFolder('darwin', {}, '/h')).toBe(join('/h/Library/Caches/berth'));
  });

  it("builds native modules against the chosen Node's headers, where it has them", () => {
    const inherited = { npm_config_nodedir: '/usr', npm_config_node_gyp: '/old/node-gyp.js' };
    const prefix = folderWith({ 'include/node/node.h': '' });
    const env = installEnvironment(inherited, { executable: join(prefix, 'bin/node') });
    expect(env).toEqual({ npm_config_nodedir: prefix, npm_package_config_node_gyp_nodedir: prefix });
    const bare = { executable: join(folderWith({}), 'bin/node') };
    expect(installEnvironment(inherited, bare)).toEqual({ npm_config_nodedir: '/usr' });
  });
});

describe('system packages', () => {
  const root = { isRoot: true, hasTerminal: false };
  const user = { isRoot: false, hasTerminal: true };

  it("picks a manager of the system's own platform", () => {
    expect(pickManager('linux', (name) => name === 'brew' || name === 'dnf')).toBe('dnf');
    expect(pickManager('darwin', () => true)).toBe('brew');
    expect(pickManager('linux', () => false)).toBeUndefined();
  });

  it('refreshes apt and takes runc with Podman', () => {
    const { refresh, install } = installCommands('apt-get', ['podman', 'git'], root);
    expect(refresh).toEqual(['apt-get', 'update']);
    expect(install).toHaveLength(1);
    expect(install[0].slice(0, 3)).toEqual(['apt-get', 'install', '-y']);
    expect(install[0]).toEqual(expect.arrayContaining(['podman', 'runc', 'netavark', 'uidmap', 'git']));
  });

  it('uses sudo on Linux only, and never lets it wait without a terminal', () => {
    const line = (manager, who) => installCommands(manager, ['podman'], who).install[0].join(' ');
    expect(line('dnf', user)).toBe('sudo dnf install -y podman');
    expect(line('dnf', { ...user, hasTerminal: false })).toBe('sudo -n dnf install -y podman');
    expect(line('brew', user)).toBe('brew install podman');
  });

  it('gives winget one package at a time', () => {
    const { install } = installCommands('winget', ['podman', 'git'], user);
    expect(install.map((argv) => argv[argv.indexOf('--id') + 1])).toEqual(['RedHat.Podman', 'Git.Git']);
  });

  it('offers mmdebstrap through apt alone', () => {
    const managers = ['apt-get', 'dnf', undefined];
    expect(managers.map((manager) => offers(manager, 'mmdebstrap'))).toEqual([true, false, false]);
  });

  it.each([
    [root, 'granted'],
    [{ ...user, ci: 'true' }, 'granted'],
    [{ ...user, ci: 'false' }, 'ask'],
    [user, 'ask'],
    [{ ...user, hasTerminal: false }, 'unavailable'],
  ])('consent for %j is %s', (who, expected) => {
    expect(consentFor(who)).toBe(expected);
  });

  it('takes only Enter or a yes as agreement', () => {
    expect(['', 'y', ' YES ', 'n', 'yesterday'].filter(isYes)).toEqual(['', 'y', ' YES ']);
  });
});

describe('test tools', () => {
  it.skipIf(process.platform === 'win32')('prefers BERTH_CHROMIUM to PATH, and refuses a wrong one', () => {
    const PATH = folderWith({ 'chromium-browser': '', mine: '' });
    expect(findChromium({ PATH })).toBe(join(PATH, 'chromium-browser'));
    expect(findChromium({ PATH, BERTH_CHROMIUM: 'mine' })).toBe(join(PATH, 'mine'));
    expect(() => findChromium({ PATH, BERTH_CHROMIUM: join(PATH, 'gone') })).toThrow(/BERTH_CHROMIUM/);
  });

  it('wants xvfb only on Linux without a display', () => {
    expect(needsVirtualDisplay('linux', {})).toBe(true);
    expect(needsVirtualDisplay('linux', { WAYLAND_DISPLAY: 'wayland-0' })).toBe(false);
    expect(needsVirtualDisplay('darwin', {})).toBe(false);
  });
});

describe('the install stamp', () => {
  const node = { version: 'v24.1.0' };

  it('holds until the lockfile or the major version of Node changes', () => {
    const root = folderWith({ 'package-lock.json': 'one' });
    expect(needsInstall(root, node)).toBe(true);
    recordInstall(root, node);
    expect(needsInstall(root, { version: 'v24.9.0' })).toBe(false);
    expect(needsInstall(root, { version: 'v26.0.0' })).toBe(true);
    writeFileSync(join(root, 'package-lock.json'), 'two');
    expect(needsInstall(root, node)).toBe(true);
  });

  it('goes with node_modules', () => {
    const root = folderWith({ 'package-lock.json': 'one' });
    recordInstall(root, node);
    rmSync(join(root, 'node_modules'), { recursive: true });
    expect(needsInstall(root, node)).toBe(true);
  });

  it('leaves a linked node_modules alone', () => {
    const root = folderWith({ 'package-lock.json': 'one' });
    symlinkSync(folderWith({}), join(root, 'node_modules'), 'junction');
    expect(needsInstall(root, node)).toBe(false);
  });
});

describe('what a command needs', () => {
  it.each([
    ['start', 'wanted'],
    ['start serve', 'wanted'],
    ['start exec a1 -- ls --help', 'wanted'],
    ['start new doctor', 'wanted'],
    ['start new --help', 'unused'],
    ['start doctor', 'unused'],
    ['lint', 'unused'],
    ['test', 'required'],
    ['bench', 'required'],
    ['tset', undefined],
    ['run', undefined],
  ])('for "%s" the engine is %s', (line, expected) => {
    const [command, ...args] = line.split(' ');
    expect(planFor(command, args, (name) => name === 'bench' || name === 'run')?.engine).toBe(expected);
  });
});

describe.skipIf(process.platform === 'win32')('set-up on a Mac', () => {
  /** What set-up says, and the `berth` commands that it runs, where Podman lists these machines and has no image. */
  function setUp(machines) {
    const root = folderWith({
      'bin/podman': `#!/bin/sh\n[ "$1" = machine ] && echo '${JSON.stringify(machines)}'`,
      'bin/git': '',
      'dist/cli.js': "require('fs').appendFileSync('ran', process.argv.slice(2).join(' ') + '\\n')",
    });
    const script = `
      Object.defineProperty(process, 'platform', { value: 'darwin' });
      await (await import(process.argv[1])).ensureEngine(process.cwd(), { executable: process.execPath });`;
    const engine = join(import.meta.dirname, '../../scripts/setup/engine.mjs');
    const env = { PATH: join(root, 'bin'), CI: 'true' };
    const { stderr } = spawnSync(process.execPath, ['--input-type=module', '-e', script, engine], {
      cwd: root,
      env,
      encoding: 'utf8',
    });
    return { stderr, ran: readFileSync(join(root, 'ran'), 'utf8').trim().split('\n') };
  }

  it('creates and starts the machine before it speaks of the image', () => {
    const { stderr, ran } = setUp([]);
    expect(stderr).toMatch(/needs a virtual machine.*Starting the Podman machine.*Building the image/s);
    expect(ran).toEqual(['machine --yes', 'doctor', 'doctor --fix']);
  });

  it('leaves a running machine alone', () => {
    expect(setUp([{ Running: true }]).ran).toEqual(['doctor --fix']);
  });
});

describe.skipIf(process.platform === 'win32')('the runner', () => {
  /** A checkout with its packages installed, on a system whose Podman has no image. */
  function checkout(cli) {
    const root = folderWith({
      'package-lock.json': '{}',
      'scripts/build.mjs': "console.log('building')",
      'dist/cli.js': `if (process.argv.includes('--fix')) process.exit(1); ${cli}`,
      'bin/podman': '#!/bin/sh\nexit 1',
      'bin/git': '',
      'bin/git-lfs': '',
      'bin/git-crypt': '',
      'bin/ssh-keygen': '',
      'bin/chromium': '',
      'bin/xvfb-run': '',
    });
    for (const path of ['run.mjs', 'setup']) {
      cpSync(join(import.meta.dirname, '../../scripts', path), join(root, 'scripts', path), {
        recursive: true,
      });
    }
    recordInstall(root, { version: process.version });
    const env = { PATH: join(root, 'bin'), INIT_CWD: join(root, 'dist') };
    const argv = (...args) => [join(root, 'scripts/run.mjs'), ...args];
    return {
      env,
      argv,
      run: (...args) => spawnSync(process.execPath, argv(...args), { env, encoding: 'utf8' }),
    };
  }

  it("starts the app despite a failed image, with the user's folder, its own output and its exit code", () => {
    const { env, run } = checkout('console.log(process.cwd(), process.argv[2]); process.exitCode = 3');
    const { stdout, stderr, status } = run('start', 'serve');
    expect(stdout).toBe(`${env.INIT_CWD} serve\n`);
    expect(stderr).toMatch(/building.*not ready.*Starting anyway/s);
    expect(status).toBe(3);
  });

  it('fails the tests on a failed image', () => {
    const { stderr, status } = checkout('').run('test');
    expect(stderr).toMatch(/not ready[^\n]*\n$/);
    expect(status).toBe(1);
  });

  it('passes SIGTERM on and waits for the app', async () => {
    const { env, argv } = checkout(
      "process.on('SIGTERM', () => process.exit(7)); console.log('up'); setTimeout(() => {}, 10_000)",
    );
    const runner = spawn(process.execPath, argv('start', '--help'), { env });
    await once(runner.stdout, 'data');
    runner.kill('SIGTERM');
    expect(await once(runner, 'exit')).toEqual([7, null]);
  });
});
