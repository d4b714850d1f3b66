import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { rootCertificates } from 'node:tls';
import { beforeAll, describe, expect, test } from 'vitest';
import { podman, refusal, useBerth } from '../support/berth.ts';
import { commitAll, git, makeProject, tempFolder, writeFiles } from '../support/project.ts';
import { scenario } from '../support/scenario.ts';

// Berth's data folder lies inside the project that is opened in place.
const library = makeProject({ 'lib.txt': 'lib' });
const project = makeProject(
  {
    'package.json': {},
    '.gitignore': 'node_modules\ndeep\n',
    'deep/er/neighbour.txt': 'seen',
    'node_modules/host.txt': 'host',
  },
  { name: 'my app: a, b é日本' },
);
git(project, 'submodule', 'add', '--quiet', library, 'vendor/lib');
commitAll(project);
const home = path.join(project, 'deep/er/data');
mkdirSync(home);
const berth = useBerth({
  home,
  env: {
    HOST_SECRET: 'hunter2',
    http_proxy: 'http://user:hunter2@127.0.0.1:9',
    DOCKER_HOST: 'tcp://127.0.0.1:9',
  },
});

let id;
beforeAll(async () => {
  ({ id } = await berth.open(project, { inPlace: true }));
});

const READ_ONLY = /Read-only file system/;
const MOUNT_POINT = /EBUSY|Device or resource busy/;

async function fails(script, why, session = id) {
  const { code, stderr } = await berth.run(session, script);
  expect(stderr, script).toMatch(why);
  expect(code, script).toBeGreaterThan(0);
}

describe('a sandbox', () => {
  test('has an init, no new privileges, few capabilities and limits', async () => {
    expect(await berth.sh(id, 'cat /proc/1/comm')).toBe('podman-init');
    const status = await berth.sh(id, 'cat /proc/self/status');
    expect(status).toMatch(/NoNewPrivs:\s+1/);
    // CHOWN, DAC_OVERRIDE, FOWNER, KILL, SETGID, SETUID and NET_BIND_SERVICE.
    expect(status).toMatch(/CapBnd:\s+00000000000004eb/);
    const { limits } = await berth.session(id);
    const { Memory, PidsLimit } = JSON.parse(
      podman('inspect', '--format={{json .HostConfig}}', berth.container(id)),
    );
    if (limits.memoryBytes !== null) expect([Memory, PidsLimit]).toEqual([limits.memoryBytes, 4096]);
    else expect(Memory).toBe(0);
  });

  test("gets none of the host's environment and no socket but its own, and trusts its certificates", async () => {
    expect(await berth.sh(id, 'env; cat /proc/1/environ')).not.toContain('hunter2');
    expect(await berth.sh(id, 'find /run /tmp /var/run /.berth /workspace -type s')).toBe(
      '/.berth/hatch/socket',
    );
    const trusted = await berth.sh(id, 'cat "$NODE_EXTRA_CA_CERTS"');
    const extra = process.env.NODE_EXTRA_CA_CERTS
      ? readFileSync(process.env.NODE_EXTRA_CA_CERTS, 'utf8')
      : rootCertificates[0];
    const bodies = (pem) => pem.replace(/\s/g, '').match(/(?<=BEGINCERTIFICATE-----)[^-]+/g);
    expect(bodies(trusted)).toEqual(expect.arrayContaining(bodies(extra)));
    await fails('touch /.berth/kit/x', READ_ONLY);
    await fails('touch /.berth/runtime/x', READ_ONLY);
  });

  test("makes files that belong to the host's user", async () => {
    await berth.sh(id, 'echo made > made.txt');
    expect(statSync(path.join(project, 'made.txt')).uid).toBe(process.getuid());
  });
});

describe("Berth's data folder below the workspace", () => {
  test('is hidden from every tool, and nothing beside it is', async () => {
    expect(await berth.sh(id, 'ls -A deep/er/data; cat deep/er/neighbour.txt')).toBe('seen');
    expect(await berth.api.files.list.query({ id, path: 'deep/er/data' })).toHaveLength(0);
    expect(await berth.cli(['cat', id, 'deep/er/data/lease/address.json'])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/does not exist|no such/i),
    });
    await berth.sh(id, 'echo more > deep/er/new.txt');
  });

  test('stays hidden after a restart, since no parent of it can be renamed', async () => {
    for (const folder of ['deep', 'deep/er', 'deep/er/data'])
      await fails(`node -e "fs.renameSync('${folder}', '${folder}2')"`, MOUNT_POINT);
    await berth.api.sandbox.stop.mutate({ id });
    await berth.api.sandbox.start.mutate({ id });
    expect(await berth.sh(id, 'find . -name berth.db -o -name address.json')).toBe('');
  });

  test('is no project, nor is anything in it, by any name', async () => {
    const link = path.join(tempFolder(), 'link');
    symlinkSync(path.join(home, 'lease'), link);
    for (const folder of [home, path.join(home, 'lease'), link]) {
      expect((await refusal(berth.api.sessions.create.mutate({ folder, yes: true }))).message).toContain(
        "Berth's own folder",
      );
    }
  });
});

describe('in place, .git', () => {
  test('takes no planted commondir, hook or setting, and git still reads', async () => {
    await fails('echo ../evil > .git/commondir', READ_ONLY);
    await fails('mkdir -p .git/hooks && echo x > .git/hooks/post-checkout', READ_ONLY);
    await fails('git config core.fsmonitor evil', READ_ONLY);
    await fails('mv .git .git2', MOUNT_POINT);
    expect(existsSync(path.join(project, '.git/commondir'))).toBe(false);
    expect(await berth.sh(id, 'git log --format=%s -1 && git status --porcelain')).toContain('Change');
  });

  test("stays read-only after the host's git has rewritten its config", async () => {
    git(project, 'config', 'berth.test', 'rewritten');
    expect(await berth.sh(id, 'git config berth.test')).toBe('rewritten');
    await fails('echo "[core] fsmonitor = evil" >> .git/config', READ_ONLY);
  });

  test('of a submodule cannot be redirected', async () => {
    await fails('echo "gitdir: ../../evil" > vendor/lib/.git', READ_ONLY);
    await fails("node -e \"fs.renameSync('vendor', 'moved')\"", MOUNT_POINT);
    await berth.sh(id, 'echo edit >> vendor/lib/lib.txt');
  });

  test('cannot be made in a folder that has none, and leaves no trace', async () => {
    const plain = makeProject({ 'a.txt': 'a' }, { repository: false });
    const session = await berth.open(plain);
    await fails('git init', READ_ONLY, session.id);
    await berth.api.sessions.remove.mutate({ id: session.id });
    expect(readdirSync(plain)).toEqual(['a.txt']);
  });

  test("of a linked worktree is readable, and a .git file cannot ask for another repository's", async () => {
    const worktree = path.join(tempFolder(), 'linked');
    git(library, 'worktree', 'add', '--quiet', worktree);
    const thief = makeProject({ '.git': readFileSync(path.join(worktree, '.git')) }, { repository: false });
    const [linked, other] = await Promise.all(
      [worktree, thief].map((folder) => berth.open(folder, { inPlace: true })),
    );
    expect(await berth.sh(linked.id, 'git log --format=%s')).toBe('Start');
    await fails('git -c user.name=a -c user.email=a@b commit --allow-empty -m x', READ_ONLY, linked.id);
    await fails(`ls ${library}`, /No such file or directory/, other.id);
  });
});

scenario("the host's node_modules", (step) => {
  step('is neither read nor changed', async () => {
    expect(await berth.sh(id, 'ls -A node_modules; echo own > node_modules/own.txt')).toBe('');
    expect(readdirSync(path.join(project, 'node_modules'))).toEqual(['host.txt']);
  });

  step('is covered again, before more runs, when the host knocks the mount away', async () => {
    rmSync(path.join(project, 'node_modules'), { recursive: true });
    writeFiles(project, { 'node_modules/reinstalled.txt': 'host' });
    expect(await berth.sh(id, 'ls -A node_modules; touch node_modules/later.txt')).toBe('own.txt');
    expect(readdirSync(path.join(project, 'node_modules'))).toEqual(['reinstalled.txt']);
  });
});
