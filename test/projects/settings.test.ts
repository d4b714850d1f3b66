import { readFileSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { BerthError } from '../../src-main/common/errors.ts';
import { firstFree, slugify } from '../../src-main/common/sessionNames.ts';
import { berthJsonSchema, jsonSchema, NO_SETTINGS } from '../../src-main/model/settings.ts';
import { parseJsonFile } from '../../src-main/projects/jsonFile.ts';
import { propose, withApproval } from '../../src-main/projects/proposal.ts';
import { fromDraft, toDraft } from '../../src-renderer/sessions/settingsDraft.ts';
import { makeProject, ROOT } from '../support/project.ts';

const folderWith = (files) => makeProject(files, { repository: false });
const settingsOf = async (files) => (await propose(folderWith(files))).settings;

describe('berth.json', () => {
  const clean = '{\n  "setup": "make é",\n  "ports": [80]\n}\n';

  test.each([
    ['a BOM', `\ufeff${clean}`],
    ['CRLF', clean.replaceAll('\n', '\r\n')],
    ['comments and a trailing comma', '// mine\n\n{ /* x */ "setup": "make é", "ports": [80,], }'],
  ])('reads the same with %s', async (_, text) => {
    expect(await settingsOf({ 'berth.json': text })).toEqual({
      ...NO_SETTINGS,
      setup: 'make é',
      ports: [80],
    });
  });

  test.each([
    ['{\n"setup": "a"\n"ports": []}', 'line 3: comma expected'],
    ['{\r\n\r\n"ports": [\r\n70000]}', 'line 4: "ports.0": A port is a whole number from 1 to 65535.'],
    ['{\n"mounts": ["/:/host"]}', 'line 2: "mounts": Berth has no such setting.'],
    ['{\n"Setup": "a"}', 'line 2: "Setup": Berth has no such setting.'],
    ['{"services": {\n"web": {"port": 1}}}', 'line 2: "services.web.command"'],
    ['{\n\n"copy": ["../secret"]}', 'line 3: "copy.0": This must be a path inside the project.'],
    ['{\n"image": "--privileged"}', 'line 2: "image": This is not an image name'],
    ['{"env": {\n"A B": "1"}}', 'line 2: "env.A B": A variable name has'],
    [
      '{"image": "a",\n"containerfile": "b"}',
      'line 2: "containerfile": Give "image" or "containerfile", not both.',
    ],
    ['{\n"private": ["a/.git"]}', 'line 2: "private.0": This must be a folder inside the project'],
    ['{\n"private": ["./"]}', 'line 2: "private.0": This must be a folder inside the project'],
    [
      '{"companions": {"db": {"image": "a",\n"volumes": []}}}',
      'line 2: "companions.db.volumes": Berth has no such setting.',
    ],
    [
      '{"companions": {"a": {"image": "a", "port": 1}, "b": {"image": "b", "port": 1}}}',
      'each needs a port of its own',
    ],
    ['['.repeat(200_000), 'nested too deeply'],
    [Buffer.from(`\ufeff${clean}`, 'utf16le'), '"berth.json" is not UTF-8 text.'],
    [Buffer.from(clean, 'latin1'), '"berth.json" is not UTF-8 text.'],
    [' '.repeat(2_000_000), 'at most 1 MB'],
  ])('names what is wrong (%#)', async (text, message) => {
    await expect(settingsOf({ 'berth.json': text })).rejects.toThrow(message);
  });

  test('any text is either settings or a complaint with a line', async () => {
    const nearly = fc
      .dictionary(fc.constantFrom(...Object.keys(NO_SETTINGS)), fc.jsonValue())
      .map((value) => JSON.stringify(value, null, 1));
    await fc.assert(
      fc.property(fc.oneof(fc.string(), fc.json(), nearly), (text) => {
        try {
          expect(parseJsonFile('berth.json', text, berthJsonSchema)).toBeTypeOf('object');
        } catch (error) {
          expect(error).toBeInstanceOf(BerthError);
          expect(error.message).toMatch(/^berth\.json, line [1-9]\d*: /);
        }
      }),
    );
  });

  test('a Containerfile is taken with its contents, and never from outside the project', async () => {
    const project = folderWith({ 'berth.json': { containerfile: 'a/File' }, 'a/File': 'FROM x' });
    expect((await propose(project)).settings.containerfile).toEqual({ path: 'a/File', contents: 'FROM x' });
    const thief = folderWith({ 'berth.json': { containerfile: 'link/File' } });
    symlinkSync(path.join(project, 'a'), path.join(thief, 'link'));
    await expect(propose(thief)).rejects.toThrow('link to outside the project');
  });

  test('the shipped schema is the one that Berth checks against', () => {
    expect(JSON.parse(readFileSync(path.join(ROOT, 'resources/berth.schema.json'), 'utf8'))).toEqual(
      jsonSchema(),
    );
  });
});

describe('approval', () => {
  const proposed = { ...NO_SETTINGS, setup: 'npm ci', env: { A: '1', B: '2' } };
  const last = { proposed, approved: { ...proposed, setup: 'make', ports: [1] } };

  test('is needed at first, unless the project asks for nothing', () => {
    expect(withApproval(proposed, null).unapproved).toEqual(['setup', 'env']);
    expect(withApproval(NO_SETTINGS, null).unapproved).toEqual([]);
  });

  test("lasts, with the user's edits, while the project says the same", () => {
    expect(withApproval({ ...proposed, env: { B: '2', A: '1' } }, last)).toEqual({
      settings: last.approved,
      unapproved: [],
    });
  });

  test('is needed again for just what the project changed', () => {
    expect(withApproval({ ...proposed, network: 'online' }, last)).toEqual({
      settings: { ...last.approved, network: 'online' },
      unapproved: ['network'],
    });
  });
});

test('the form gives back exactly the settings that it was given', async () => {
  const port = fc.integer({ min: 1, max: 65535 });
  const word = fc.stringMatching(/^[a-z][a-z0-9]{0,8}$/);
  const service = fc.record(
    { command: word, port, cwd: word, frontend: fc.boolean() },
    { requiredKeys: ['command'] },
  );
  const settings = fc.record({
    services: fc.dictionary(word, service),
    ports: fc.array(port),
    env: fc.dictionary(
      word,
      fc.oneof(fc.string({ unit: 'binary' }), fc.string({ unit: fc.constantFrom(...'a"\n =#\\') })),
    ),
    copy: fc.array(word),
    private: fc.array(word),
    memory: fc.option(fc.double({ min: 0.1, max: 1024, noNaN: true })),
    companions: fc.dictionary(
      word.map((name) => `${name}-db`),
      fc.record(
        { image: word, port, env: fc.dictionary(word, fc.string()), command: fc.array(word) },
        { requiredKeys: ['image'] },
      ),
    ),
  });
  await fc.assert(
    fc.property(settings, (some) => {
      const all = { ...NO_SETTINGS, ...some };
      expect(fromDraft(toDraft(all))).toEqual({ settings: all, errors: {} });
    }),
  );
});

test.each(['0', '65536', '80a', '-1', '1.5'])('the form refuses the port %s', (ports) => {
  expect(fromDraft({ ...toDraft(NO_SETTINGS), ports }).errors.ports).toContain('from 1 to 65535');
});

test('any name gives one DNS label', async () => {
  await fc.assert(
    fc.property(fc.string({ unit: 'grapheme', maxLength: 120, size: 'max' }), (name) =>
      /^(?=.{1,40}$)[a-z0-9]+(-[a-z0-9]+)*$/.test(slugify(name)),
    ),
  );
  expect(slugify('Café: Größe, 2')).toBe('cafe-gro-e-2');
  expect(firstFree('a', new Set(['a', 'a-2']))).toBe('a-3');
});
