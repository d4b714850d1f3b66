import { spawnSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, tempFolder, writeFiles } from '../support/project.ts';

const BREACHES = [
  [
    'src-main/model/a.ts',
    "import type { T } from '../sandbox/t.ts';",
    'src-main/model imports only what comes before it',
  ],
  [
    'src-main/git/a.ts',
    "import type { T } from '../backends/podman/t.ts';",
    'only wiring.ts names a backend',
  ],
  ['src-main/backends/other/a.ts', "import { t } from '../podman/t.ts';", 'no backend knows another'],
  [
    'src-main/sandbox/a.ts',
    "import { open } from 'node:fs/promises';",
    'the sandbox knows no path of this computer',
  ],
  ['src-main/guest/a.ts', "import { t } from '../protocol/operations.ts';", 'the guest takes only types'],
  [
    'src-main/files/a.ts',
    "export const later = () => import('../agent/t.ts');",
    'src-main/files imports only what comes before it',
  ],
  ['src-main/chat/a.ts', "import Docker from 'dockerode';", 'dockerode is used only in'],
  ['src-main/utils/a.ts', "import { t } from '../sandbox/t.ts';", 'every part of src-main has its place'],
  [
    'src-renderer/ui/a.tsx',
    "import type { T } from '../agent/t.ts';",
    'src-renderer/ui imports only what comes before it',
  ],
  [
    'src-renderer/agent/a.tsx',
    "import { t } from '../../src-main/sandbox/t.ts';",
    'the window takes only types',
  ],
];
const TARGETS = [
  'src-main/sandbox/t.ts',
  'src-main/backends/podman/t.ts',
  'src-main/agent/t.ts',
  'src-main/protocol/operations.ts',
  'src-renderer/agent/t.ts',
];

test('the linter names each breach of the layers, also one by a type or a late import, and nothing else', () => {
  const folder = tempFolder();
  cpSync(path.join(ROOT, '.dependency-cruiser.cjs'), path.join(folder, '.dependency-cruiser.cjs'));
  writeFiles(folder, {
    ...Object.fromEntries(TARGETS.map((file) => [file, 'export type T = 1;\nexport const t = 1;\n'])),
    ...Object.fromEntries(BREACHES),
    'src-renderer/shell/fine.tsx':
      "import type { T } from '../../src-main/sandbox/t.ts';\nimport { t } from '../agent/t.ts';",
  });
  const program = path.join(ROOT, 'node_modules/.bin/depcruise');
  const { status, stdout } = spawnSync(process.execPath, [program, 'src-main', 'src-renderer'], {
    cwd: folder,
    encoding: 'utf8',
  });
  const errors = stdout.split('\n').filter((line) => line.includes('→'));
  for (const [file, , rule] of BREACHES)
    expect(
      errors.find((line) => line.includes(file)),
      file,
    ).toContain(rule);
  expect([errors.length, status]).toEqual([BREACHES.length, BREACHES.length]);
});
