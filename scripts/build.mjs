// Builds dist/. Each part is skipped while its sources are as they were at its last build.
import { createHash } from 'node:crypto';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';

process.chdir(path.join(import.meta.dirname, '..'));

function fingerprint(sources) {
  const hash = createHash('sha256');
  for (const source of [...sources, 'scripts/build.mjs', 'package.json', 'package-lock.json'].filter(
    existsSync,
  )) {
    const names = statSync(source).isDirectory() ? readdirSync(source, { recursive: true }).sort() : [''];
    for (const name of names) {
      const { mtimeMs, size } = statSync(path.join(source, name));
      hash.update(`${source}/${name} ${mtimeMs} ${size}\n`);
    }
  }
  return hash.digest('hex');
}

async function part(name, sources, build) {
  const [stamp, now] = [`dist/.${name}-built`, fingerprint(sources)];
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === now) return;
  console.error(`Building the ${name}…`);
  rmSync(stamp, { force: true });
  await build();
  writeFileSync(stamp, now);
}

/** Electron's `fs` takes any `*.asar` file for a folder, a project's too. `original-fs` is Node's own, and is only there. */
const PLAIN_FS = "(process.getBuiltinModule('original-fs') ?? process.getBuiltinModule('fs'))";
const FOR_OWN_CODE = { 'node:fs': PLAIN_FS, 'node:fs/promises': `${PLAIN_FS}.promises` };

/** Importing one of Node's own modules reads all its exports, which loads much that they put off, such as fetch. */
const lazyBuiltins = {
  name: 'lazy-builtins',
  setup(build) {
    build.onResolve({ filter: /^node:/ }, ({ path, importer }) => ({
      path,
      // A package, such as the one that serves the window's pages, may read from the app's archive.
      namespace: path in FOR_OWN_CODE && !importer.includes('node_modules') ? 'plain' : 'builtin',
    }));
    build.onLoad({ filter: /./, namespace: 'plain' }, ({ path }) => ({
      contents: `module.exports = ${FOR_OWN_CODE[path]};`,
    }));
    build.onLoad({ filter: /./, namespace: 'builtin' }, ({ path }) => ({
      contents: `module.exports = process.getBuiltinModule('${path}');`,
    }));
  },
};

async function buildProcesses() {
  const { build } = await import('esbuild');
  for (const file of readdirSync('dist')) if (/\.c?js$/.test(file)) rmSync(path.join('dist', file));
  const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
  const node = {
    bundle: true,
    platform: 'node',
    target: 'node24',
    outdir: 'dist',
    logLevel: 'warning',
    // Packages with native parts stay outside; all else is bundled, which starts faster.
    external: [...Object.keys(dependencies), 'electron', 'bufferutil', 'utf-8-validate'],
    alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
  };
  const commonJs = {
    ...node,
    format: 'cjs',
    outExtension: { '.js': '.cjs' },
    define: { 'import.meta.dirname': '__dirname' },
  };
  const entriesIn = (folder) =>
    Object.fromEntries(
      readdirSync(folder)
        .filter((file) => file.endsWith('.entry.ts'))
        .map((file) => [file.replace('.entry.ts', ''), path.join(folder, file)]),
    );
  await Promise.all([
    build({
      ...node,
      entryPoints: { main: 'src-main/cli/main.ts', core: 'src-main/core.ts' },
      format: 'esm',
      splitting: true,
      plugins: [lazyBuiltins],
      banner: {
        js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url);",
      },
    }),
    build({
      ...node,
      entryPoints: { cli: 'scripts/launcher.mjs' },
      format: 'esm',
      target: 'node16',
      banner: { js: '#!/usr/bin/env node' },
    }),
    build({ ...commonJs, entryPoints: { guest: 'src-main/guest/main.ts' } }),
    // The shell only loads the core when it must host it, so it also runs on an Electron with an older Node.
    build({ ...commonJs, entryPoints: { desktop: 'src-main/desktop/main.ts' }, target: 'node18' }),
    build({
      ...commonJs,
      entryPoints: entriesIn('src-preload'),
      platform: 'browser',
      format: 'iife',
      target: 'chrome114',
    }),
  ]);
  chmodSync('dist/cli.js', 0o755);
}

async function buildPage(root, outDir, base) {
  const [{ build }, { default: react }] = await Promise.all([import('vite'), import('@vitejs/plugin-react')]);
  await build({
    configFile: false,
    root,
    base,
    logLevel: 'warn',
    plugins: [react()],
    worker: { format: 'es' },
    build: {
      outDir: path.resolve(outDir),
      emptyOutDir: true,
      target: 'chrome114',
      reportCompressedSize: false,
      // Monaco is large, and loads only when a file is opened.
      chunkSizeWarningLimit: 8000,
    },
  });
}

// node-pty is published with this program not executable, and no terminal opens on macOS without it.
for (const arch of ['arm64', 'x64']) {
  const helper = `node_modules/node-pty/prebuilds/darwin-${arch}/spawn-helper`;
  if (existsSync(helper) && !(statSync(helper).mode & 0o100)) chmodSync(helper, 0o755);
}

mkdirSync('dist', { recursive: true });
await part('main process', ['src-main', 'src-preload', 'scripts'], buildProcesses);
await part('window', ['src-renderer'], async () => {
  await buildPage('src-renderer', 'dist/renderer', '/');
  await buildPage('src-renderer/visitor', 'dist/visitor', '/__share/');
});
