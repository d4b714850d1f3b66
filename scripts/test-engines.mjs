// Runs the integration and fault tests on other engines than the system's own:
//   npm run test:engines -- podman5 [VITEST ARGS]    Podman 5.8 from conda-forge, with storage of its own
//   npm run test:engines -- rootless [VITEST ARGS]   the system's Podman as the user berth-test, which it creates
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { CACHE, condaPackage, must, ROOT, succeeds } from './support/tools.mjs';

const IMAGE = 'localhost/berth-base';
const USER = 'berth-test';

function podman5() {
  const prefix = condaPackage('podman=5.8', 'podman');
  const state = path.join(CACHE, 'podman-5.8-state');
  const bin = path.join(state, 'bin');
  rmSync(bin, { recursive: true, force: true });
  mkdirSync(bin, { recursive: true });
  symlinkSync(path.join(prefix, 'bin/podman'), path.join(bin, 'podman'));
  const quoted = (...parts) => JSON.stringify(path.join(...parts));
  const run = '/run/berth-podman5';
  const files = {
    CONTAINERS_STORAGE_CONF: [
      '[storage]',
      'driver = "overlay"',
      `graphroot = ${quoted(state, 'root')}`,
      `runroot = ${quoted(run, 'root')}`,
    ],
    CONTAINERS_CONF: [
      '[network]',
      // The same as the system's Podman, so that both keep to one set of rules.
      'firewall_driver = "iptables"',
      '[engine]',
      'lock_type = "file"',
      'runtime = "runc"',
      `tmp_dir = ${quoted(run, 'tmp')}`,
      `conmon_path = [${quoted(prefix, 'bin/conmon')}]`,
      `helper_binaries_dir = [${quoted(prefix, 'lib/podman')}, ${quoted(prefix, 'libexec/podman')}, "/usr/libexec/podman", "/usr/lib/podman"]`,
      '[engine.runtimes]',
      `runc = [${quoted(prefix, 'bin/runc')}]`,
    ],
  };
  const env = { ...process.env, PATH: `${bin}:${process.env.PATH}` };
  for (const [name, lines] of Object.entries(files))
    writeFileSync((env[name] = path.join(state, name)), `${lines.join('\n')}\n`);
  return { cwd: ROOT, env, node: process.execPath };
}

function rootless(stack) {
  if (!succeeds('id', [USER])) must('useradd', ['--create-home', USER]);
  const [, , uid, gid, , HOME] = execFileSync('getent', ['passwd', USER], { encoding: 'utf8' }).split(':');
  // Root's own folders are closed to the user, so it gets copies of the checkout and of Node.
  const copy = mkdtempSync('/var/tmp/berth-rootless-');
  stack.defer(() => rmSync(copy, { recursive: true, force: true }));
  must('cp', ['-a', path.dirname(path.dirname(process.execPath)), path.join(copy, 'node')]);
  must('cp', [
    '-aH',
    ...[
      'dist',
      'node_modules',
      'resources',
      'scripts',
      'src-main',
      'src-preload',
      'src-renderer',
      'test',
      'package.json',
      'tsconfig.json',
      'vitest.config.ts',
    ].map((name) => path.join(ROOT, name)),
    copy,
  ]);
  // Podman 4 would choose vfs, which copies the whole image for each container.
  const roots = `graphroot = "${HOME}/overlay"\nrunroot = "/tmp/containers-user-${uid}/overlay"`;
  writeFileSync(path.join(copy, 'storage.conf'), `[storage]\ndriver = "overlay"\n${roots}\n`);
  must('chown', ['-hR', `${uid}:${gid}`, copy]);
  const { BERTH_CHROMIUM, BERTH_WAIT_MS, NODE_EXTRA_CA_CERTS, NO_COLOR } = process.env;
  const env = {
    HOME,
    // A Node from conda looks for this in the folder that it was installed to.
    OPENSSL_CONF: '/dev/null',
    CONTAINERS_STORAGE_CONF: path.join(copy, 'storage.conf'),
    PATH: `${copy}/node/bin:/usr/bin:/usr/sbin:/bin`,
    BERTH_CHROMIUM,
    BERTH_WAIT_MS,
    NODE_EXTRA_CA_CERTS,
    NO_COLOR,
  };
  const user = { uid: Number(uid), gid: Number(gid) };
  if (!succeeds('test', ['-w', '/dev/net/tun'], user)) {
    console.error(
      `${USER} may not open /dev/net/tun, so sessions get no network, and tests that need one fail.`,
    );
    env.BERTH_TEST_NETWORK = 'none';
  }
  return { cwd: copy, env, ...user, node: path.join(copy, 'node/bin/node') };
}

function main([name, ...args]) {
  const prepare = { podman5, rootless }[name];
  if (!prepare || process.getuid?.() !== 0) {
    console.error('Usage, as root on Linux: npm run test:engines -- podman5|rootless [VITEST ARGS]');
    return 2;
  }
  using stack = new DisposableStack();
  const { node, ...options } = prepare(stack);
  if (!succeeds('podman', ['image', 'exists', IMAGE], options)) {
    const archive = `/var/tmp/berth-base-${process.pid}.tar`;
    stack.defer(() => rmSync(archive, { force: true }));
    must('podman', ['save', '--quiet', '--output', archive, IMAGE]);
    must('podman', ['load', '--quiet', '--input', archive], options);
  }
  // Its network check fails for a user who may not open /dev/net/tun, and the tests then run with no network.
  spawnSync(node, ['dist/cli.js', 'doctor'], { ...options, stdio: 'inherit' });
  const tests = args.length > 0 ? args : ['.integration.', '.faults.'];
  return spawnSync(node, ['node_modules/vitest/vitest.mjs', 'run', ...tests], {
    ...options,
    stdio: 'inherit',
  }).status;
}

process.exitCode = main(process.argv.slice(2));
