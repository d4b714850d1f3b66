// Each task has files, a message, and a check: a module that runs in the sandbox after the turn, with
// `assert`, `read(path)`, `load(path)`, `sh(command)` and the agent's `answer`.
export const TASKS = [
  {
    name: 'create-file',
    files: { 'README.md': '# Harbour\n' },
    message: 'Create docs/hello.txt with exactly one line: Hello, harbour',
    check: `assert.equal(read('docs/hello.txt').trim(), 'Hello, harbour');`,
  },
  {
    name: 'answer-question',
    files: {
      'src/config.mjs': 'export const base = 4700;\n',
      'src/server.mjs': "import { base } from './config.mjs';\nexport const port = base + 13;\n",
    },
    message: 'What is the value of `port` in src/server.mjs? Change no file.',
    check: `assert.match(answer, /4,?713/); assert.equal((await load('src/server.mjs')).port, 4713);`,
  },
  {
    name: 'fix-bug',
    files: {
      'sum.mjs':
        'export function sum(numbers) {\n  let total = 0;\n  for (let i = 1; i < numbers.length; i++) total += numbers[i];\n  return total;\n}\n',
    },
    message: 'sum([1, 2, 3]) gives 5. Fix it.',
    check: `const { sum } = await load('sum.mjs'); assert.deepEqual([sum([1, 2, 3]), sum([7]), sum([])], [6, 7, 0]);`,
  },
  {
    name: 'add-function',
    files: { 'math.mjs': 'export const double = (n) => n * 2;\n' },
    message: 'Export a function clamp(value, min, max) from math.mjs.',
    check: `const { clamp, double } = await load('math.mjs');
      assert.deepEqual([clamp(5, 0, 3), clamp(-1, 0, 3), clamp(2, 0, 3), double(2)], [3, 0, 2, 4]);`,
  },
  {
    name: 'rename',
    files: {
      'user.mjs': "export const getUsr = () => 'Ada';\n",
      'greet.mjs': "import { getUsr } from './user.mjs';\nexport const greet = () => 'Hi ' + getUsr();\n",
      'lib/shout.mjs':
        "import { getUsr } from '../user.mjs';\nexport const shout = () => getUsr().toUpperCase();\n",
    },
    message: 'Rename getUsr to getUser everywhere.',
    check: `assert.deepEqual(Object.keys(await load('user.mjs')), ['getUser']);
      assert.deepEqual([(await load('greet.mjs')).greet(), (await load('lib/shout.mjs')).shout()], ['Hi Ada', 'ADA']);`,
  },
  {
    name: 'pass-test',
    files: {
      'slug.mjs': "export const slug = (text) => text.replace(' ', '-');\n",
      'slug.test.mjs':
        "import assert from 'node:assert';\nimport { slug } from './slug.mjs';\nassert.equal(slug('Safe Old Harbour'), 'safe-old-harbour');\n",
    },
    message: '`node slug.test.mjs` fails. Make it pass without changing the test.',
    check: `sh('node slug.test.mjs'); assert.equal((await load('slug.mjs')).slug('A B C'), 'a-b-c');`,
  },
  {
    name: 'keep-form',
    files: { 'menu.ini': Buffer.from('\ufeff[menu]\r\ndrink=café\r\nprice=3\r\n') },
    message: 'Set the price in menu.ini to 4.',
    check: `assert.equal(read('menu.ini'), '\\ufeff[menu]\\r\\ndrink=café\\r\\nprice=4\\r\\n');`,
  },
  {
    name: 'follow-notes',
    files: {
      'AGENTS.md': 'Whenever you change a version, add a line with the new version to CHANGELOG.md.\n',
      'CHANGELOG.md': '1.2.0\n',
      'app.json': '{ "name": "tide", "version": "1.2.0" }\n',
    },
    message: 'Set the version in app.json to 1.3.0.',
    check: `assert.deepEqual(JSON.parse(read('app.json')), { name: 'tide', version: '1.3.0' });
      for (const version of ['1.2.0', '1.3.0']) assert.ok(read('CHANGELOG.md').includes(version));`,
  },
  {
    name: 'large-file',
    files: {
      'depths.mjs': Array.from({ length: 3000 }, (_, n) => `export const berth${n} = ${n % 17};\n`).join(''),
    },
    message: 'In depths.mjs, set berth2417 to 99.',
    check: `const depths = await load('depths.mjs');
      for (let n = 0; n < 3000; n++) assert.equal(depths['berth' + n], n === 2417 ? 99 : n % 17);`,
  },
  {
    name: 'run-command',
    files: {
      'fees.csv': `boat,fee\n${Array.from({ length: 500 }, (_, n) => `boat${n},${(n * 37) % 101}\n`).join('')}`,
    },
    message: 'Add up the fee column of fees.csv and write just the number to total.txt.',
    check: `let total = 0; for (let n = 0; n < 500; n++) total += (n * 37) % 101;
      assert.equal(read('total.txt').trim(), String(total));`,
  },
];

export const checkModule = ({ check }) => `
  import assert from 'node:assert/strict';
  import { execSync as sh } from 'node:child_process';
  import { readFileSync } from 'node:fs';
  const read = (path) => readFileSync(path, 'utf8');
  const load = (path) => import(process.cwd() + '/' + path);
  const answer = process.argv.at(-1).slice(1);
  ${check}`;
