// Drives the built `berth` command on a data folder of its own, so that the user's sessions stay out of it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { text } from 'node:stream/consumers';

const CLI = path.join(import.meta.dirname, '../../dist/cli.js');

export function scratchBerth() {
  const scratch = mkdtempSync(path.join(realpathSync(tmpdir()), 'berth-script-'));
  const home = path.join(scratch, 'data');
  const sessions = new Set();

  async function run(args, { signal } = {}) {
    const child = spawn(process.execPath, [CLI, ...args], {
      env: { ...process.env, BERTH_HOME: home },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    // `berth send` stops its turn on this signal.
    signal?.addEventListener('abort', () => child.kill('SIGINT'));
    const [stdout, stderr, [code]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, 'exit'),
    ]);
    return { code, stdout: stdout.trim(), stderr: stderr.trim() };
  }

  return {
    run,
    /** A session in a new folder with these files. */
    async open(files) {
      const folder = mkdtempSync(path.join(scratch, 'project-'));
      for (const [name, contents] of Object.entries(files)) {
        mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
        writeFileSync(path.join(folder, name), contents);
      }
      const { code, stdout: id, stderr } = await run(['new', folder, '--yes']);
      if (code !== 0) throw new Error(stderr);
      sessions.add(id);
      return id;
    },
    setKey(url, key) {
      mkdirSync(home, { recursive: true, mode: 0o700 });
      const { origin } = new URL(url.includes('://') ? url : `http://${url}`);
      writeFileSync(path.join(home, 'model-keys.json'), JSON.stringify({ [origin]: { plain: key } }), {
        mode: 0o600,
      });
    },
    async remove(id) {
      sessions.delete(id);
      await run(['rm', id, '--force']);
    },
    async close() {
      for (const id of sessions) await this.remove(id);
      await run(['quit']);
      // The guest's runtime outlives sessions.
      const volumes = spawn('podman', [
        'volume',
        'prune',
        '--force',
        `--filter=label=dev.berth.home=${home}`,
      ]);
      await once(volumes, 'close');
      rmSync(scratch, { recursive: true, force: true });
    },
  };
}
