import { setImmediate as nextTurn } from 'node:timers/promises';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { BerthError } from '../../src-main/common/errors.ts';
import { Events } from '../../src-main/model/events.ts';
import { canBecome, isUp } from '../../src-main/model/sandboxState.ts';
import { NO_SETTINGS } from '../../src-main/model/settings.ts';
import { Sandboxes } from '../../src-main/sandbox/sandboxes.ts';
import { SessionStore } from '../../src-main/store/sessions.ts';
import { FakeBackend } from '../support/fakeBackend.ts';
import { sessionRecord } from '../support/records.ts';

/** Sessions are kept in memory, so the store needs nothing of a database that is never read. */
const NO_DATABASE = {
  prepare: () => ({ all: () => [], run() {} }),
  onRollback() {},
  afterCommit: (effect) => effect(),
};
const nothing = async () => {};
const STEPS = {
  seeder: {},
  restorer: { files: nothing, environment: nothing, layers: nothing, recordedEnvironments: () => [] },
  planBaseline: () => nothing,
};

function open(backend, ids, { limit = 100, session = {} } = {}) {
  const events = new Events();
  const sessions = new SessionStore(NO_DATABASE, events);
  for (const id of ids) sessions.add(sessionRecord(id, session));
  const appSettings = { current: { sandboxLimit: limit } };
  return {
    events,
    sessions,
    sandboxes: new Sandboxes({ sessions, events, backend, appSettings, steps: STEPS }),
  };
}

const ACTIONS = {
  start: (sandbox) => sandbox.start(),
  wake: (sandbox) => sandbox.wake(),
  pause: (sandbox) => sandbox.pause(),
  stop: (sandbox) => sandbox.stop(true),
  sleep: (sandbox) => sandbox.sleep(() => (sandbox.state.kind === 'ready' ? 'paused' : 'stopped')),
  restart: (sandbox) => sandbox.removeMachine(),
  rebuild: (sandbox) => sandbox.rebuild(sandbox.session.settings),
  cancel: (sandbox) => sandbox.cancel(),
  goOnline: (sandbox) => sandbox.configure({ network: 'online' }),
  goOffline: (sandbox) => sandbox.configure({ network: 'offline' }),
  call: (sandbox) => sandbox.handle.call('files.makeFolder', { path: 'a' }),
  job: (sandbox) => sandbox.runJob(() => nextTurn()),
  destroy: (sandbox) => sandbox.destroy(),
  killGuest: (sandbox, backend) => backend.killGuest(sandbox.id),
  crash: (sandbox, backend) => backend.crash(sandbox.id),
};
const IDS = ['a', 'b', 'c'];
const LIMIT = 2;

const turns = async (count) => {
  for (let turn = 0; turn < count; turn++) await nextTurn();
};
const action = fc.record({
  // Starts come often, or most runs would never have a machine.
  name: fc.oneof(
    fc.constant('start'),
    fc.constantFrom(...Object.keys(ACTIONS)),
    fc.constantFrom(...Object.keys(ACTIONS)),
  ),
  id: fc.constantFrom(...IDS),
  after: fc.nat(12),
});
const outcome = fc.record({ takes: fc.nat(4), fails: fc.nat(11).map((each) => each === 11) });

test('however requests, failures and crashes interleave, each sandbox ends in the state that its machine has', async () => {
  const reached = new Set();
  await fc.assert(
    fc.asyncProperty(
      fc.array(action, { minLength: 5, maxLength: 40, size: 'max' }),
      fc.array(outcome, { minLength: 60, maxLength: 60 }),
      async (actions, outcomes) => {
        let [faulty, calls] = [true, 0];
        const backend = new FakeBackend(async (name) => {
          const { takes, fails } = outcomes[calls++ % outcomes.length];
          await turns(takes);
          // What an engine cannot stop, Berth cannot stop either.
          if (faulty && fails && name !== 'stop') throw new BerthError('engine', `${name} failed`);
        });
        const { events, sessions, sandboxes } = open(backend, IDS, { limit: LIMIT });
        const broken = [];
        const last = new Map();
        events.on('sessionChanged', (id) => {
          const [before, now] = [last.get(id) ?? 'unprepared', sessions.get(id).state.kind];
          if (before !== now && !canBecome(before, now)) broken.push(`${id} went from ${before} to ${now}`);
          if (sessions.all().filter(({ state }) => isUp(state)).length > LIMIT) broken.push('over the limit');
          last.set(id, now);
          reached.add(now);
        });

        const requests = [];
        for (const { name, id, after } of actions) {
          await turns(after);
          const request = Promise.try(ACTIONS[name], sandboxes.of(id), backend);
          requests.push(
            request.catch(
              (error) => error instanceof BerthError || error.name === 'AbortError' || broken.push(error),
            ),
          );
        }
        await Promise.all(requests);
        const all = IDS.map((id) => sandboxes.of(id));
        while (all.some(({ changing }) => changing)) await nextTurn();

        for (const { id, state, session, holds } of all) {
          const machine = backend.machines.get(id);
          expect(machine?.status, `${id} is ${state.kind}`).toBe(
            { ready: 'running', paused: 'paused' }[state.kind],
          );
          expect(state.kind).not.toBe('preparing');
          if (machine) expect(machine.online).toBe(session.settings.network === 'online');
          if (session.deleting) expect(machine).toBeUndefined();
          expect(holds.state.jobs).toBe(0);
        }
        faulty = false;
        for (const sandbox of all.filter(({ state }) => state.kind === 'ready')) await ACTIONS.call(sandbox);
        await sandboxes[Symbol.asyncDispose]();
        expect([broken, backend.misuse, backend.machines.size, backend.jobMachines]).toEqual([[], [], 0, 0]);
      },
    ),
    { numRuns: 300 },
  );
  expect([...reached]).toEqual(expect.arrayContaining(['preparing', 'ready', 'paused', 'stopped', 'failed']));
});

test('where a backend cannot freeze, a pause is a stop', async () => {
  const backend = new FakeBackend();
  backend.capabilities.freeze = false;
  const sandbox = open(backend, ['a']).sandboxes.of('a');
  await sandbox.start();
  await sandbox.pause();
  expect([sandbox.state, backend.machines.size]).toEqual([{ kind: 'stopped', byUser: true }, 0]);
});

test.each([
  ['inPlace', 'in place'],
  ['companions', 'Companions'],
])('a backend without %s says so before it prepares anything', async (capability, words) => {
  const backend = new FakeBackend();
  backend.capabilities[capability] = false;
  const settings = { ...NO_SETTINGS, companions: { db: { image: 'postgres' } } };
  const sandbox = open(backend, ['a'], { session: { settings } }).sandboxes.of('a');
  await expect(sandbox.start()).rejects.toThrow(words);
  expect([sandbox.state.kind, sandbox.session.environment]).toEqual(['failed', null]);
});

test('a restart that the backend refuses leaves no sandbox that is called ready and has no guest', async () => {
  const backend = new FakeBackend();
  const sandbox = open(backend, ['a']).sandboxes.of('a');
  await sandbox.start();
  backend.discard = () => Promise.reject(new BerthError('engine', 'Refused.'));
  await expect(sandbox.removeMachine()).rejects.toThrow('Refused.');
  expect(sandbox.state.kind).toBe('failed');
  await sandbox.start();
  await ACTIONS.call(sandbox);
  await sandbox.stop(true);
});
