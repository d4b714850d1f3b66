import { once } from 'node:events';
import { chmodSync, existsSync, lstatSync, readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import path from 'node:path';
import { afterEach, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { requestBytes } from '../../src-main/api/client.ts';
import { refusal, useBerth } from '../support/berth.ts';
import { NO_MODEL, PNG, retry, rowsOf, startTurn, turn, untilRow, useModel } from '../support/chat.ts';
import { request } from '../support/http.ts';
import { call, finish, refuse, say } from '../support/model.ts';
import { git, makeProject, tempFolder, writeFiles } from '../support/project.ts';

const berth = useBerth(NO_MODEL);
const model = useModel(berth);
const KEY = 'sk-test-0123456789';
const hang = (response) => once(response, 'close');
const run = (command, more = {}) => call('run', { command, ...more });
const save = (change) => berth.api.agent.models.save.mutate(change);
const sent = (index = -1) => JSON.stringify(model.requests.at(index).messages);

/** A private clone, offline. */
let id, workspace;
const read = (name, root = workspace) => readFileSync(path.join(root, name), 'utf8');

beforeAll(() => berth.api.agent.models.setKey.mutate({ url: model.url, key: KEY }));
afterEach(() => berth.removeSessions());
beforeEach(async () => {
  const web = { command: 'echo started; exec python3 -m http.server $PORT', port: 8000, frontend: true };
  const project = makeProject(
    {
      'berth.json': { services: { web } },
      'agents.md': '\ufeffAlways use tabs.\r\n',
      'src/a.js': 'const a = 1;\nconst b = 1;\n',
      'wide.txt': Buffer.from('\ufeffcafé\r\nthé\r\n', 'utf16le'),
    },
    { fixture: 'acp-agent' },
  );
  ({ id, workspace } = await berth.open(project));
});

async function openInPlace() {
  const files = { 'a.txt': 'a\n', 'b.txt': 'b\n', 'c.txt': 'c\n', 'dir/in.txt': 'in\n', 'x.sh': 'x\n' };
  const folder = makeProject(files, { repository: false });
  return { folder, own: (await berth.open(folder, { inPlace: true, name: 'Mine' })).id };
}

describe('the built-in agent', () => {
  test('works with its tools in the sandbox, unasked, and names the session', async () => {
    model.play(
      call('list', {}),
      call('search', { pattern: 'const b ' }),
      call('read', { path: '/workspace/src/a.js', line: '2' }),
      call('edit', { path: 'src/a.js', old: 'a = 1', new: 'a = "$&"' }),
      call('edit', { path: 'wide.txt', old: 'café\nthé', new: 'crème\nthé' }),
      call('write', { path: 'new/file.txt', content: 'new\n' }),
      run('pwd; echo oops >&2; exit 3'),
      call('service', { name: 'web' }),
      call('logs', { source: 'web' }),
      call('page', {}),
      call('plan', { steps: ['One', 'Two'], done: 1 }),
      say('Done.'),
    );
    const { end, of, text } = await turn(berth, id, 'Change the first constant\nand more');
    expect(model.results()).toEqual([
      expect.stringContaining('src/a.js'),
      'src/a.js:2:const b = 1;',
      'const b = 1;\n',
      'Changed src/a.js.',
      'Changed wide.txt.',
      'Created new/file.txt.',
      '/workspace\noops\n[Exit code 3]',
      expect.stringMatching(/started[\s\S]*listens on port 8000/),
      expect.stringContaining('started'),
      expect.stringContaining('No window'),
      'Shown.',
    ]);
    expect([end.outcome, end.files, text]).toEqual(['done', 3, 'Done.']);
    expect(read('src/a.js')).toBe('const a = "$&";\nconst b = 1;\n');
    expect(readFileSync(path.join(workspace, 'wide.txt'))).toEqual(
      Buffer.from('\ufeffcrème\r\nthé\r\n', 'utf16le'),
    );
    expect(of('tool')[5].diffs).toEqual([{ path: 'new/file.txt', before: null, after: 'new\n' }]);
    expect(of('plan')[0].entries.map(({ status }) => status)).toEqual(['completed', 'in_progress']);
    expect(model.requests[0].messages[0].content).toMatch(/agents.md says:\nAlways use tabs.$/);
    expect(model.seen.at(-1).headers.authorization).toBe(`Bearer ${KEY}`);
    expect((await berth.session(id)).name).toBe('Change the first constant');
    // The service has listened twice by now.
    expect((await rowsOf(berth, id)).filter(({ kind }) => kind === 'preview')).toMatchObject([
      { port: 8000 },
    ]);
  });

  test('overwrites nothing that it has not seen, and nothing outside the workspace', async () => {
    await berth.sh(id, 'echo mine > unseen.txt; echo one > moving.txt; echo "x x" > twice.txt');
    model.play(
      call('write', { path: 'unseen.txt', content: 'theirs' }),
      call('read', { path: 'moving.txt' }),
      async () =>
        berth
          .sh(id, 'echo two >> moving.txt')
          .then(() => call('edit', { path: 'moving.txt', old: 'one', new: '1' })),
      call('write', { path: 'moving.txt', content: 'gone' }),
      call('edit', { path: 'twice.txt', old: 'x', new: 'y' }),
      call('write', { path: '../tmp/outside', content: 'x' }),
      call('write', { path: 'no-content.txt' }),
      say('Oh.'),
    );
    await turn(berth, id);
    expect(model.results().slice(-7)).toEqual(
      [
        /Read it before/,
        /one/,
        /has changed since/,
        /has changed since/,
        /more than once/,
        /outside the workspace/,
        /"content"/,
      ].map((each) => expect.stringMatching(each)),
    );
    expect([read('unseen.txt'), read('moving.txt'), read('twice.txt')]).toEqual([
      'mine\n',
      'one\ntwo\n',
      'x x\n',
    ]);
  });

  test('bounds the time and the output of a command', async () => {
    model.play(run('seq 1000000'), run('echo begun; sleep 777', { seconds: 0.3 }), say('OK'));
    await turn(berth, id);
    const [long, slow] = model.results().slice(-2);
    expect(long).toMatch(/^1\n2\n[\s\S]*left out[\s\S]*1000000\n\[Exit code 0\]$/);
    expect(long.length).toBeLessThanOrEqual(32_000);
    expect(slow).toContain('Ended after 0.3 s');
    await expect.poll(() => berth.sh(id, 'ps ax')).not.toContain('sleep 777');
  });

  test('asks before commands in place, and again once the network mode changes', async () => {
    const { own } = await openInPlace();
    const answer = async (running, answer) => {
      const { seq } = await running.row(({ status }) => status === 'asking');
      expect((await berth.api.agent.activity.query()).find((each) => each.id === own).state).toBe('asking');
      await berth.api.agent.answer.mutate({ id: own, seq, answer });
    };
    model.play(
      ...['denied', 'once', 'session', 'unasked'].map((name) => run(`touch /tmp/asked-${name}`)),
      say('OK'),
    );
    const first = await startTurn(berth, own);
    for (const each of ['deny', 'once', 'session']) await answer(first, each);
    expect((await first.ended()).of('tool').map(({ status }) => status)).toEqual([
      'denied',
      'done',
      'done',
      'done',
    ]);
    expect(await berth.sh(own, 'cd /tmp; echo asked-*')).toBe('asked-once asked-session asked-unasked');
    expect((await berth.session(own)).name).toBe('Mine');

    await berth.api.sandbox.setNetwork.mutate({ id: own, mode: 'none' });
    model.play(run('true'));
    const second = await startTurn(berth, own);
    await second.row(({ status }) => status === 'asking');
    await berth.api.agent.stop.mutate({ id: own });
    expect((await second.ended()).of('tool')[0].status).toBe('stopped');
  });

  test('stops its command at once, holds the queue, and lets other sessions run meanwhile', async () => {
    const { own } = await openInPlace();
    model.play(run('echo live; sleep 888'), say('Other session'), say('Second'), say('Third'));
    const running = await startTurn(berth, id);
    await running.row(({ output, status }) => output === 'live\n' && status === 'running');
    const messageId = await berth.api.agent.send.mutate({ id, text: 'Queued' });
    expect((await turn(berth, own)).text).toBe('Other session');
    expect((await refusal(berth.api.agent.undo.mutate({ id }))).code).toBe('conflict');
    await berth.api.agent.stop.mutate({ id });
    expect((await running.ended()).end.outcome).toBe('stopped');
    await expect.poll(() => berth.sh(id, 'ps ax')).not.toContain('sleep 888');
    expect(model.requests).toHaveLength(2);

    await berth.api.agent.release.mutate({ id, messageId });
    await berth.api.agent.send.mutate({ id, text: 'Behind it' });
    const third = await untilRow(berth, id, ({ text }) => text === 'Third');
    await untilRow(berth, id, ({ kind, seq }) => kind === 'end' && seq > third.seq);
    expect((await rowsOf(berth, id)).slice(-6).map(({ kind, text }) => text ?? kind)).toEqual([
      'Queued',
      'Second',
      'end',
      'Behind it',
      'Third',
      'end',
    ]);
  });

  test('a sandbox that is paused under a turn ends it, with its record, and Retry wakes it', async () => {
    model.play(run('touch paused.txt; echo on; sleep 666'), () => new Promise(() => {}));
    const running = await startTurn(berth, id);
    await running.row(({ output }) => output === 'on\n');
    await berth.api.sandbox.pause.mutate({ id });
    expect((await running.ended()).end).toMatchObject({
      outcome: 'failed',
      files: 1,
      problem: { code: 'conflict' },
    });
    model.play(say('Back'));
    expect((await retry(berth, id)).text).toBe('Back');
    await expect.poll(() => berth.sh(id, 'ps ax')).not.toContain('sleep 666');
  });

  test('a sandbox that is stopped under a turn ends it before the model is asked again', async () => {
    model.play(run('touch stopped.txt; echo on; sleep 667'), say('All is well'));
    const running = await startTurn(berth, id);
    await running.row(({ output }) => output === 'on\n');
    const asked = model.seen.length;
    await berth.api.sandbox.stop.mutate({ id });
    expect((await running.ended()).end).toMatchObject({
      outcome: 'failed',
      files: 1,
      problem: { code: 'conflict', message: 'The sandbox is stopped.' },
    });
    expect(model.seen.length).toBe(asked);
    model.play(say('Back'));
    expect((await retry(berth, id)).text).toBe('Back');
  });

  test('sends references with one turn only, and keeps attachments', async () => {
    await berth.sh(id, 'echo mine > unseen.txt');
    const upload = async (name, body) =>
      JSON.parse(
        await requestBytes(berth.address, '/api/attachment', { id, name }, { method: 'POST', body }),
      );
    const [notes, picture] = [
      await upload('../notes.txt', Buffer.from('attached words')),
      await upload('logo', PNG),
    ];
    expect((await refusal(upload('big', Buffer.alloc(20 * 1024 * 1024 + 1)))).message).toContain('20 MB');
    const references = [
      { kind: 'file', path: 'unseen.txt' },
      { kind: 'output', from: 'Terminal', text: '``` selected output' },
    ];
    const inside = `/tmp/attachments/${notes.id}/.._notes.txt`;
    model.play(
      refuse(400, 'image input is not supported'),
      run(`cat ${inside}; rm -f ${inside}`),
      say('OK'),
      call('read', { path: inside }),
      say('OK'),
    );
    const { of } = await turn(berth, id, 'Look', { references, attachments: [notes.id, picture.id] });
    for (const part of ['mine', '````\\n``` selected output', 'attached words', PNG.toString('base64')])
      expect(sent(0)).toContain(part);
    expect(of('notice')[0].text).toContain('refused the picture');
    expect(model.results().at(-1)).toContain('attached words');
    await turn(berth, id);
    expect(sent()).not.toContain('selected output');
    expect(model.results().at(-1)).toBe('attached words');
  });
});

describe('small models and their servers', () => {
  test('calls with no index or the same one, and reasoning under either name or in the text', async () => {
    const write = (name, index) => call('write', { path: name, content: name }, { index });
    model.play(
      [{ reasoning: 'a' }, ...write('i1', undefined), ...write('i2', undefined)],
      [{ reasoning_content: 'b' }, ...write('i3', 0), ...write('i4', 0)],
      [
        ...'<think>c</think>Writing.<tool_call>{"name":"write","arguments":{"path":"i5","content":"i5"}}</tool_call>',
      ].map((content) => ({ content })),
      [],
    );
    const { of, text, end } = await turn(berth, id);
    expect(await berth.sh(id, 'cat i?')).toBe('i1i2i3i4i5');
    expect([of('thought').map((row) => row.text), text, end.outcome]).toEqual([
      ['a', 'b', 'c'],
      'Writing.',
      'done',
    ]);
  });

  test('a cut-off write never touches the file, and malformed arguments never enter the history', async () => {
    await berth.sh(id, 'printf i1 > i1');
    model.play(
      [...call('write', '{"path":"i1","content":"hel'), finish('length')],
      [...call('write', { path: 'i1', content: 'hel' }), finish('length')],
      say('<tool_call>{"name":"write","arguments":{"path":"i1","content":"hel'),
      [...call('write', { path: 'i1', content: 'hel' }), (response) => response.destroy()],
    );
    const { end } = await turn(berth, id);
    expect(read('i1')).toBe('i1');
    expect(end.problem.message).toBe('The model server broke off its reply.');
    const given = model.requests.at(-1).messages.flatMap(({ tool_calls = [] }) => tool_calls);
    expect(given.slice(-3).map((each) => each.function.arguments)).toEqual(['{}', '{}', '{}']);
  });

  test('a loop of repeated calls stops with a message', async () => {
    await berth.sh(id, 'printf i1 > i1; printf i2 > i2');
    model.play(...Array.from({ length: 20 }, (_, index) => call('read', { path: `i${1 + (index % 2)}` })));
    expect((await turn(berth, id)).end.problem.message).toContain('kept repeating');
    expect(model.requests).toHaveLength(8);
  });

  test('a server that is down, slow, refusing or dying gives an error, and Retry loses nothing', async () => {
    await model.stop();
    expect((await turn(berth, id, 'A singular wish')).end.problem.message).toContain('does not answer');
    await model.start();

    await save({ patienceSeconds: 1 });
    model.play((_body, response) => void hang(response));
    expect((await retry(berth, id)).end.problem.message).toContain('sent nothing for 1 s');
    await save({ patienceSeconds: 600 });

    model.play(refuse(401, `Bad key ${KEY}`));
    expect((await retry(berth, id)).end.problem).toMatchObject({
      detail: 'Bad key [key]',
      fix: 'Check the key in Settings.',
    });

    model.play(run('echo x >> count'), [...say('Half an ans'), (response) => response.end()]);
    const died = await retry(berth, id);
    expect([died.text, died.end.outcome]).toEqual(['Half an ans', 'failed']);

    model.play(say('Whole'));
    const { end } = await retry(berth, id);
    expect([end.outcome, end.files, read('count')]).toEqual(['done', 1, 'x\n']);
    expect(sent().match(/A singular wish|echo x >> count/g)).toHaveLength(2);
  });

  test("history is compacted, visibly, to what Ollama really gives, and after a server's complaint", async () => {
    const loaded = [];
    model.routes = {
      '/api/ps': () => ({ models: loaded }),
      '/api/generate': () => loaded.push({ name: 'scripted:latest', context_length: 4096 }),
    };
    await save({ context: 64_000 });
    model.play(...[1, 2, 3, 4, 5].map((from) => run(`seq ${from} 5000`)), say('OK'));
    const { of } = await turn(berth, id, 'The latest wish');
    model.routes = {};
    expect(
      of('notice')
        .map(({ text }) => text)
        .join(),
    ).toMatch(/4096 tokens.*History compacted/);
    for (const { messages, tools } of model.requests) {
      expect(JSON.stringify([messages, tools]).length / 3).toBeLessThan(4096);
      expect(JSON.stringify(messages)).toContain('The latest wish');
    }

    model.play(refuse(400, 'the request exceeds the available context size'), say('OK'));
    expect((await turn(berth, id)).end.outcome).toBe('done');
    expect(sent(1).length).toBeLessThan(sent(0).length);
    await save({ context: null });
  });

  test('Settings finds a server, tests its model, and keeps the key to itself', async () => {
    const { models } = berth.api.agent;
    expect(await models.find.mutate({ ports: [model.port] })).toMatchObject([
      { url: model.url, models: ['scripted', 'scripted-large'] },
    ]);
    expect(model.seen.at(-1).headers.authorization).toBeUndefined();
    model.play(
      ({ messages }) => call('read', { path: messages[0].content.split(' ').at(-1) }),
      say('I cannot.'),
    );
    expect([(await models.test.mutate()).tools, (await models.test.mutate()).tools]).toEqual(['yes', 'no']);

    expect(JSON.stringify(await models.settings.query())).not.toContain(KEY);
    const holders = readdirSync(berth.home, { recursive: true, withFileTypes: true })
      .filter((each) => each.isFile() && readFileSync(path.join(each.parentPath, each.name)).includes(KEY))
      .map(({ name }) => name);
    expect(holders).toEqual(['model-keys.json']);
    expect(statSync(path.join(berth.home, holders[0])).mode & 0o777).toBe(0o600);
  });
});

describe('Last turn', () => {
  test("shows what the turn did and not the user's edits, and Undo names what changed since", async () => {
    const { own, folder } = await openInPlace();
    writeFiles(folder, { 'a.txt': 'a\nmine\n', 'earlier.txt': 'mine\n' });
    chmodSync(path.join(folder, 'x.sh'), 0o644);
    const script = `echo agent | tee -a a.txt >> b.txt; rm c.txt; ln -s a.txt c.txt; rm -r dir; echo file > dir; chmod +x x.sh
      mkdir -p made/deep node_modules; echo 1 > made/deep/f; touch node_modules/dep; ${process.platform === 'linux' ? `echo 1 > "$(printf 'made/\\351')"` : 'touch made/e'}`;
    model.play(run(script), say('OK'));
    await turn(berth, own, 'Go', { options: { yes: true } });
    const { files } = await berth.api.agent.turn.query({ id: own });
    expect(files.map((each) => each.path)).toEqual([
      'a.txt',
      'b.txt',
      'c.txt',
      'dir',
      'dir/in.txt',
      'made/deep/f',
      expect.stringMatching(/^made\/.$/u),
      'x.sh',
    ]);
    const texts = [files[0].from, files[0].to].map(({ ref }) =>
      berth.api.agent.recorded.query({ hash: ref }),
    );
    expect(await Promise.all(texts)).toEqual(['a\nmine\n', 'a\nmine\nagent\n']);
    expect(readlinkSync(path.join(folder, 'c.txt'))).toBe('a.txt');

    writeFiles(folder, { 'b.txt': 'later\n' });
    expect(await berth.api.agent.undo.mutate({ id: own })).toEqual({ changed: ['b.txt'], unkept: [] });
    expect(
      ['a.txt', 'b.txt', 'c.txt', 'dir/in.txt', 'earlier.txt'].map((name) => read(name, folder)),
    ).toEqual(['a\nmine\n', 'later\n', 'c\n', 'in\n', 'mine\n']);
    expect(lstatSync(path.join(folder, 'x.sh')).mode & 0o777).toBe(0o644);
    expect(existsSync(path.join(folder, 'made'))).toBe(false);
    expect(await berth.api.agent.undo.mutate({ id: own })).toEqual({ changed: ['b.txt'], unkept: [] });
  });

  test('stores only what changed, outside git, and sees an edit that keeps size and time', async () => {
    const objects = () =>
      readdirSync(path.join(berth.home, 'snapshots'), { recursive: true, withFileTypes: true }).filter(
        (each) => each.isFile(),
      ).length;
    model.play(say('Nothing yet'));
    await turn(berth, id);
    const [stored, inGit] = [objects(), git(workspace, 'count-objects')];
    model.play(
      run('cp -p src/a.js /tmp/a; printf C | dd of=src/a.js conv=notrunc; touch -r /tmp/a src/a.js'),
      say('OK'),
    );
    expect((await turn(berth, id)).end.files).toBe(1);
    // The file, its folder and the root.
    expect(objects() - stored).toBe(3);
    expect(git(workspace, 'count-objects')).toBe(inGit);
  });
});

describe('another ACP agent', () => {
  const options = { agent: 'tiny' };
  const tiny = (text) => turn(berth, id, text, { options });
  beforeAll(() =>
    save({
      agents: [
        { id: 'tiny', name: 'Tiny', command: 'node agent.mjs' },
        { id: 'missing', name: 'Missing', command: 'no-such-agent', install: 'true' },
      ],
    }),
  );

  test('reaches the model alone from an offline sandbox, with the key added on the host', async () => {
    model.play(say('Noted'));
    await turn(berth, id, 'The latest wish');
    model.play(say('Relayed'), refuse(401, `Bad key ${KEY}`));
    expect((await tiny('Hello')).text).toBe('Relayed');
    expect(model.seen.at(-1).headers.authorization).toBe(`Bearer ${KEY}`);
    expect(sent()).toContain('The latest wish');
    expect((await tiny('Again')).text).toContain('Bad key [key]');
    expect(sent()).not.toContain('The latest wish');

    const { text: env } = await tiny('run: env');
    expect(env).not.toContain(KEY);
    const relay = /^BERTH_MODEL_URL=(.*)/m.exec(env)[1];
    const status = (url) => `curl -s --path-as-is -o /dev/null -w "%{http_code} " ${url}`;
    const before = model.seen.length;
    expect((await tiny(`run: ${status(`${relay}/../api/ps`)}; ${status(`${relay}/models`)}`)).text).toBe(
      '404 200 ',
    );
    expect(await berth.sh(id, status(`${relay}/models`))).toBe('403');
    expect(model.seen.slice(before).map(({ url }) => url)).toEqual(['/v1/models']);

    // More clients than a listener takes at once, none of which closes its connection.
    const leak = `for (let i = 0; i < 300; i++) await new Promise((resolve, reject) => http.get('${relay}/models',
      { agent: new http.Agent({ keepAlive: true }) }, (reply) => reply.resume().on('end', resolve)).on('error', reject));
      console.log('all answered'); process.exit()`;
    expect(await berth.sh(id, `node -e "(async () => { ${leak} })()"`)).toBe('all answered');
  });

  test('is ended if it does not stop, and says why it could not start', async () => {
    const running = await startTurn(berth, id, 'run: sleep 999', { options });
    await expect.poll(() => berth.sh(id, 'ps ax')).toContain('sleep 999');
    await berth.api.agent.stop.mutate({ id });
    expect((await running.ended()).end.outcome).toBe('stopped');
    await expect.poll(() => berth.sh(id, 'ps ax')).not.toMatch(/sleep 999|agent.mjs/);

    const { end } = await turn(berth, id, 'Hello', { options: { agent: 'missing' } });
    expect(end.problem).toMatchObject({
      code: 'setup',
      message: 'Missing is not installed in this sandbox.',
    });
    expect((await refusal(berth.api.agent.install.mutate({ id, agent: 'missing' }))).message).toContain(
      'connects this offline session',
    );
  });
});

describe('berth send', () => {
  test('streams a turn, and grants commands only with --yes', async () => {
    const { own, folder } = await openInPlace();
    const attachment = path.join(tempFolder(), 'notes.txt');
    writeFiles(path.dirname(attachment), { 'notes.txt': 'from the host' });
    const script = () => model.play(run('touch sent.txt'), [{ content: 'All ' }, { content: 'done\x1b[2J' }]);
    script();
    const denied = await berth.cli(['send', own, 'Do it']);
    expect(denied.stderr).toContain('--yes');
    expect(existsSync(path.join(folder, 'sent.txt'))).toBe(false);
    script();
    const allowed = await berth.cli(['send', own, '-', '--yes', '--attach', attachment], {
      input: 'Piped',
      env: { BERTH_MODEL: 'scripted-large' },
    });
    expect(allowed).toMatchObject({
      code: 0,
      stdout: 'All done\\u001b[2J\n',
      stderr: expect.stringContaining('1 file changed'),
    });
    expect([model.requests[0].model, sent()]).toEqual([
      'scripted-large',
      expect.stringMatching(/Piped.*from the host/),
    ]);
    model.play(refuse(500, 'Out of memory'));
    expect(await berth.cli(['send', own, 'Again'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Out of memory'),
    });
  });
});

test('after a crash the chat and artifacts are there with the sandbox down, and the turn goes on', async () => {
  model.play(
    call('publish', { title: 'Page', kind: 'html', content: '<h1>Old</h1>' }),
    call('publish', { title: 'Page', kind: 'html', content: '<h1>New</h1>' }),
    call('write', { path: 'crash.txt', content: 'x' }),
    [...say('So far'), ...say(' so good'), hang],
  );
  const running = await startTurn(berth, id, 'Before the crash');
  await running.row(({ text }) => text === 'So far so good');
  await berth.restart('SIGKILL');
  const { text, end } = await running.ended();
  expect([text, end.problem.message]).toEqual(['So far so good', 'Berth closed during this turn.']);

  const [artifact, ...others] = await berth.api.agent.artifacts.query({ id });
  const url = await berth.api.agent.artifactUrl.query({ id, artifact: artifact.id });
  const page = await request(url);
  expect([others, page.text, (await berth.session(id)).state]).toEqual([[], '<h1>New</h1>', 'stopped']);
  expect(page.headers['content-security-policy']).toMatch(/^sandbox allow-scripts; default-src 'none'/);
  expect((await request(url.replace('artifact-', 'other-'))).status).toBe(404);

  model.play(say('Carried on'));
  expect((await retry(berth, id)).end).toMatchObject({ outcome: 'done', files: 1 });
  expect(sent()).toMatch(/Before the crash.*Created crash.txt/);
});

test('deleting a session ends its turn and frees its records', async () => {
  model.play([hang]);
  await startTurn(berth, id);
  await expect.poll(() => model.requests).toHaveLength(1);
  await berth.removeSessions();
  await expect
    .poll(() =>
      readdirSync(path.join(berth.home, 'snapshots'), { recursive: true }).filter((name) => name.length > 20),
    )
    .toEqual([]);
});
