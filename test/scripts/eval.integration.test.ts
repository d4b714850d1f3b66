import { execFile, spawnSync } from 'node:child_process';
import path from 'node:path';
import { expect, test } from 'vitest';
import { checkModule, TASKS } from '../../scripts/eval/tasks.mjs';
import { useModel } from '../support/chat.ts';
import { call, say } from '../support/model.ts';
import { makeProject, ROOT } from '../support/project.ts';

const model = useModel();

const SOLUTIONS = {
  'create-file': 'mkdir docs; echo "Hello, harbour" > docs/hello.txt',
  'answer-question': 'echo It is 4713.',
  'fix-bug': `perl -pi -e 's/i = 1/i = 0/' sum.mjs`,
  'add-function': 'echo "export const clamp = (v, a, b) => Math.min(b, Math.max(a, v));" >> math.mjs',
  rename: `perl -pi -e 's/getUsr/getUser/g' *.mjs lib/*.mjs`,
  'pass-test': `perl -pi -e 's/replace/toLowerCase().replaceAll/' slug.mjs`,
  'keep-form': `perl -pi -e 's/=3/=4/' menu.ini`,
  'follow-notes': `perl -pi -e 's/1.2/1.3/' app.json; echo 1.3.0 >> CHANGELOG.md`,
  'large-file': `perl -pi -e 's/(berth2417 = )\\d+/\${1}99/' depths.mjs`,
  'run-command': `awk -F, '{ total += $2 } END { print total }' fees.csv > total.txt`,
};

test.each(TASKS)('the check of $name fails before the work and passes after it', (task) => {
  const cwd = makeProject(task.files, { repository: false });
  const check = (answer) =>
    spawnSync(process.execPath, ['--input-type=module', '-e', checkModule(task), `:${answer}`], { cwd })
      .status;
  expect(check('Done.')).toBe(1);
  expect(check(spawnSync('sh', ['-c', SOLUTIONS[task.name]], { cwd }).stdout)).toBe(0);
});

test('npm run eval scores a model by what it did in a sandbox', async () => {
  model.play(call('run', { command: SOLUTIONS['create-file'] }), say('Done.'), say('Fixed it, honestly.'));
  const env = {
    ...process.env,
    BERTH_MODEL_URL: model.url,
    BERTH_MODEL: 'scripted',
    BERTH_EVAL_KEY: 'sk-eval',
  };
  const { error, stdout } = await new Promise((resolve) =>
    execFile(
      process.execPath,
      [path.join(ROOT, 'scripts/eval.mjs'), 'create-file', 'fix-bug'],
      { env },
      (error, stdout) => resolve({ error, stdout }),
    ),
  );
  expect(stdout).toMatch(
    /^pass {2}create-file.*\nFAIL {2}fix-bug.*AssertionError.*\n\nscripted passed 1 of 2/,
  );
  expect([error.code, model.seen.at(-1).headers.authorization]).toEqual([1, 'Bearer sk-eval']);
});
