import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { NO_MODEL, retry, startTurn, turn, useModel } from '../support/chat.ts';
import { call, say } from '../support/model.ts';
import { makeProject } from '../support/project.ts';

const berth = useBerth(NO_MODEL);
const model = useModel(berth);
const KEY = 'sk-test-0123456789';

/** OpenCode also asks for a title, with no tools, at a moment of its own. */
function script(...replies) {
  model.play();
  model.otherwise = ({ tools }) => (tools?.length ? replies.shift() : say('A title'));
}
const shell = (command) => call('shell', { command, description: 'A command' });

test('OpenCode is installed by setup and does turns in an offline sandbox', async () => {
  const { id, workspace } = await berth.open(makeProject(), { inPlace: true });
  await berth.api.agent.models.setKey.mutate({ url: model.url, key: KEY });
  await berth.api.agent.choose.mutate({ id, choice: { agent: 'opencode' } });
  const yes = { options: { yes: true } };
  expect((await turn(berth, id, 'Write a greeting')).end.problem.message).toContain('not installed');

  await berth.api.agent.install.mutate({ id, agent: 'opencode', connect: true });
  expect(await berth.settled(id)).toMatchObject({ state: 'ready', network: 'offline' });
  expect(await berth.sh(id, 'ls /sys/class/net')).toBe('lo');

  script(call('write', { path: 'hello.txt', content: 'Hello\n' }), say('Written.'));
  const first = await retry(berth, id);
  expect([first.end.problem, first.text, first.end.files]).toEqual([undefined, 'Written.', 1]);
  expect(readFileSync(path.join(workspace, 'hello.txt'), 'utf8')).toBe('Hello\n');
  expect(model.seen.at(-1).headers.authorization).toBe(`Bearer ${KEY}`);

  script(shell('env | tee env.txt'), say('Ran it.'));
  const asking = await startTurn(berth, id, 'Show the environment');
  const card = await asking.row(({ status }) => status === 'asking');
  expect(card.title + card.input).toContain('env | tee env.txt');
  await berth.api.agent.answer.mutate({ id, seq: card.seq, answer: 'once' });
  expect((await asking.ended()).of('tool')).toMatchObject([
    { status: 'done', output: expect.stringContaining('PATH=') },
  ]);
  expect(readFileSync(path.join(workspace, 'env.txt'), 'utf8')).not.toContain(KEY);
  expect(JSON.stringify(model.requests)).toContain('Write a greeting');

  script(shell('sleep 999'));
  const sleeping = await startTurn(berth, id, 'Wait', yes);
  await expect.poll(() => berth.sh(id, 'ps ax')).toContain('sleep 999');
  await berth.api.agent.stop.mutate({ id });
  expect((await sleeping.ended()).end.outcome).toBe('stopped');
  await expect.poll(() => berth.sh(id, 'ps ax')).not.toContain('sleep 999');
});
