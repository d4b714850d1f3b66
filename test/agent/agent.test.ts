import { readFileSync } from 'node:fs';
import path from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { systemPrompt, TOOL_DEFINITIONS } from '../../src-main/agent/builtin/instructions.ts';
import { LoopWatch } from '../../src-main/agent/builtin/loops.ts';
import { compact, sizeOf, toPrompt } from '../../src-main/agent/builtin/memory.ts';
import { PlainText } from '../../src-main/agent/model/plainText.ts';
import { contextOf } from '../../src-main/agent/model/servers.ts';
import { isAllowed } from '../../src-main/agent/permissions.ts';
import { clip } from '../../src-main/common/clip.ts';
import { serverUrl } from '../../src-main/model/agentSettings.ts';
import { NO_SETTINGS } from '../../src-main/model/settings.ts';
import { KeyStore } from '../../src-main/store/keys.ts';
import { isTooSlowToParse } from '../../src-renderer/markdown/tangled.ts';
import { useModel } from '../support/chat.ts';
import { ROOT, tempFolder } from '../support/project.ts';

test('the system prompt and the tools stay under 1,500 tokens, even at three bytes a token', () => {
  const services = Object.fromEntries(
    Array.from({ length: 32 }, (_, n) => [`service-${n}`, { port: 3000 + n }]),
  );
  const system = systemPrompt({ ...NO_SETTINGS, services, check: 'x'.repeat(5000) });
  const tools = TOOL_DEFINITIONS.map(({ name, description, inputSchema }) => ({
    type: 'function',
    function: { name, description, parameters: inputSchema },
  }));
  expect(Buffer.byteLength(system + JSON.stringify(tools)) / 3).toBeLessThan(1500);
});

describe('plain text', () => {
  function sort(...chunks) {
    const plain = new PlainText();
    const early = chunks.flatMap((chunk) => plain.push(chunk));
    const { pieces, calls } = plain.end(['read', 'write']);
    const join = (kind) =>
      [...early, ...pieces].flatMap((piece) => (piece.kind === kind ? piece.text : [])).join('');
    return { text: join('text'), thought: join('thought'), calls };
  }
  const json = '{"name": "read", "arguments": {"path": "a.js"}}';
  const read = { name: 'read', input: { path: 'a.js' } };

  test.each([
    [`<tool_call>\n${json}\n</tool_call>`, 1],
    [`<tool_call>${json}</tool_call>\n<tool_call>${json}`, 2],
    [`[TOOL_CALLS][${json}, ${json}]`, 2],
    [json, 1],
    ['{"name": "read", "parameters": "{\\"path\\": \\"a.js\\"}"}', 1],
    [`I will look.\n\`\`\`json\n${json}\n\`\`\`\n`, 1],
    ['<tool_call>\n<function=read>\n<parameter=path>\na.js\n</parameter>\n</function>\n</tool_call>', 1],
  ])('finds the calls in %j', (text, count) => expect(sort(text).calls).toEqual(Array(count).fill(read)));

  test.each([
    '{"name": "my-package", "version": "1.0.0", "private": true}',
    `A call looks like this:\n\`\`\`json\n${json}\n\`\`\`\nShall I make it?`,
    'Qwen writes <tool_call> before each call.',
    '```json\n{"a": 1}\n```',
    'a < b, and <think> is a tag',
  ])('leaves %j as text', (text) => expect(sort(text)).toEqual({ text, thought: '', calls: [] }));

  test('gives the same however the stream is split', async () => {
    const part = fc.constantFrom(
      '<think>',
      '</think>',
      '<tool_call>',
      '</tool_call>',
      '```json',
      '```',
      json,
      '{',
      '<',
      ' ',
      '\n',
      'word',
    );
    await fc.assert(
      fc.property(fc.array(part), fc.integer({ min: 1, max: 9 }), (parts, size) => {
        const text = parts.join('');
        expect(sort(...(text.match(new RegExp(`.{1,${size}}`, 'gs')) ?? []))).toEqual(sort(text));
      }),
      { numRuns: 1000 },
    );
  });

  test('never makes a shorter write out of one that is cut off', async () => {
    const forms = [
      (content) =>
        `<tool_call>${JSON.stringify({ name: 'write', arguments: { path: 'a', content } })}</tool_call>`,
      (content) => JSON.stringify({ name: 'write', arguments: { path: 'a', content } }),
      (content) =>
        `<function=write><parameter=path>a</parameter><parameter=content>\n${content}\n</parameter></function>`,
    ];
    await fc.assert(
      fc.property(fc.constantFrom(...forms), fc.string(), (form, content) => {
        const whole = form(content);
        expect(sort(whole).calls).toEqual([{ name: 'write', input: { path: 'a', content } }]);
        for (let length = 0; length < whole.length; length++)
          for (const { input } of sort(whole.slice(0, length)).calls)
            expect([undefined, { path: 'a', content }]).toContainEqual(input);
      }),
    );
  });
});

describe('history', () => {
  const text = fc
    .tuple(fc.constantFrom('word ', '語', '"\n'), fc.nat(3000))
    .map(([piece, times]) => piece.repeat(times));
  const memory = fc.oneof(
    fc.record({ role: fc.constant('user'), text, context: text }),
    fc.record({ role: fc.constantFrom('assistant', 'note'), text }),
    fc.record({
      role: fc.constant('assistant'),
      text,
      call: fc.record({
        name: fc.constant('write'),
        input: fc.record({ path: fc.constant('a'), content: text }),
        result: text,
      }),
    }),
  );
  const memories = fc.array(memory, { maxLength: 40, size: 'max' });

  test('always fits, and keeps the latest message whole where there is room', async () => {
    const latest = { role: 'user', text: 'The latest wish' };
    await fc.assert(
      fc.property(memories, memories, fc.integer({ min: 1000, max: 30_000 }), (before, after, budget) => {
        const all = [...before, latest, ...after.filter(({ role }) => role !== 'user')];
        const fitted = compact(all, budget) ?? all;
        expect(sizeOf(fitted)).toBeLessThanOrEqual(budget);
        expect(fitted).toContainEqual(latest);
        expect(compact(fitted, budget)).toBeNull();
      }),
    );
  });

  test('becomes a prompt whose roles alternate, with a result after each call', async () => {
    await fc.assert(
      fc.property(memories, (all) => {
        const shape = toPrompt('system', all, new Map())
          .slice(1)
          .map(({ role, content }) => (content.some(({ type }) => type === 'tool-call') ? 'c' : role[0]));
        expect(shape.join('')).toMatch(/^(u(ct)*a)*(u(ct)*)?$/);
      }),
    );
  });

  test('clipped text is within its bound and has no half of a character', async () => {
    await fc.assert(
      fc.property(fc.string({ unit: 'binary', maxLength: 200, size: 'max' }), fc.nat(150), (whole, max) => {
        expect(clip(whole, max).length).toBeLessThanOrEqual(max);
        expect(clip(whole, max).isWellFormed()).toBe(true);
      }),
    );
  });
});

test('the text of a stuck model is not parsed as Markdown, while a long page and its code are', () => {
  for (const token of ['- ', '> ', '1. ', '*a ', '[', '|a', '- x\n\n'])
    expect(isTooSlowToParse(token.repeat(6000)), token).toBe(true);
  const page = readFileSync(path.join(ROOT, 'docs/agent.md'), 'utf8');
  expect(isTooSlowToParse(`${page}\n~~~\n${'a[i] *= b_c;\n'.repeat(3000)}~~~\n${'-'.repeat(100)}`)).toBe(
    false,
  );
});

test('testing again between different edits is no loop', () => {
  const watch = new LoopWatch();
  const verdicts = Array.from({ length: 30 }, (_, n) => [
    watch.note(['edit', n], 'Changed'),
    watch.note(['run'], 'Failed'),
  ]);
  expect(new Set(verdicts.flat())).toEqual(new Set(['fine']));
});

test.each([
  ['clone', 'offline', null, true],
  ['clone', 'none', null, true],
  ['clone', 'online', null, false],
  ['in-place', 'offline', null, false],
  ['in-place', 'offline', { network: 'offline', actions: ['execute'] }, true],
  ['in-place', 'offline', { network: 'offline', actions: ['edit'] }, false],
  ['in-place', 'online', { network: 'offline', actions: ['execute'] }, false],
])(
  'in a %s workspace that is %s, with %j allowed, a command needs no asking: %s',
  (kind, network, allowed, expected) =>
    expect(isAllowed({ workspace: { kind }, settings: { network } }, allowed, 'execute')).toBe(expected),
);

test('a private clone that is online for a few minutes asks meanwhile', () => {
  const session = {
    workspace: { kind: 'clone' },
    settings: { network: 'offline' },
    onlineUntil: Date.now() + 600_000,
  };
  expect(isAllowed(session, { network: 'offline', actions: ['execute'] }, 'execute')).toBe(false);
});

describe('model settings', () => {
  const model = useModel();

  test.each([
    'localhost:11434',
    ' http://LOCALHOST:11434/ ',
    'http://localhost:11434/v1/',
    'http://localhost:11434/v1/chat/completions',
  ])('%j is the same server', (text) => expect(serverUrl.parse(text)).toBe('http://localhost:11434/v1'));

  test.each(['', 'file:///etc', 'http://me:secret@localhost/v1', 'not an address'])('%j is refused', (text) =>
    expect(serverUrl.safeParse(text).error.issues[0].message).toContain('looks like'),
  );

  test.each([
    ['llama.cpp', { '/props': () => ({ default_generation_settings: { n_ctx: 8192 } }) }, 8192],
    [
      'LM Studio',
      { '/api/v0/models': () => ({ data: [{ id: 'scripted', loaded_context_length: 6000 }] }) },
      6000,
    ],
    ['vLLM', { '/v1/models': () => ({ data: [{ id: 'scripted', max_model_len: 50_000 }] }) }, 50_000],
    ['an Ollama that does not tell', { '/api/ps': () => ({ models: [{ name: 'scripted' }] }) }, 4096],
    ['any other server', {}, 32_768],
  ])('the context of %s is found', async (_name, routes, expected) => {
    model.routes = routes;
    expect(await contextOf({ url: model.url, model: 'scripted', context: null, patienceSeconds: 60 })).toBe(
      expected,
    );
  });

  test('a key goes through the secret store where there is one, and only to its own server', async () => {
    const home = { data: tempFolder() };
    const vault = {
      encrypt: async (text) => Buffer.from(text).reverse(),
      decrypt: async (data) => data.reverse().toString(),
    };
    const keys = new KeyStore(home, vault);
    await keys.set('http://localhost:1/v1', 'sk-secret');
    expect([keys.get('http://localhost:1/other'), keys.get('http://localhost:2/v1')]).toEqual([
      'sk-secret',
      undefined,
    ]);
    expect(readFileSync(path.join(home.data, 'model-keys.json'), 'utf8')).not.toContain('sk-secret');
    expect(() => new KeyStore(home).get('http://localhost:1/v1')).toThrow('only the desktop app');

    const afterRestart = new KeyStore(home, vault);
    expect(() => afterRestart.get('http://localhost:1/v1')).toThrow('has not given Berth the key');
    await afterRestart.unseal();
    expect(afterRestart.get('http://localhost:1/v1')).toBe('sk-secret');
  });
});
