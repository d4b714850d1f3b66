import { afterAll, beforeAll, expect } from 'vitest';
import { ScriptedModel } from './model.ts';

/** The developer's own model must never be asked. */
export const NO_MODEL = { env: { BERTH_MODEL_URL: '', BERTH_MODEL: '' } };

/** A scripted model for all tests of a file. With `berth`, it is that Berth's model. */
export function useModel(berth?) {
  const model = new ScriptedModel();
  beforeAll(async () => {
    await model.start();
    await berth?.api.agent.models.save.mutate({ url: model.url, model: 'scripted' });
  });
  afterAll(() => model.stop());
  return model;
}

export const rowsOf = async (berth, id) => (await berth.api.agent.history.query({ id })).rows;

/** The last row of which `matches` holds, once there is one. */
export async function untilRow(berth, id, matches) {
  let found;
  await expect.poll(async () => (found = (await rowsOf(berth, id)).findLast(matches))).toBeDefined();
  return found;
}

/** Does something that starts a turn. `ended` gives that turn's rows. */
export async function begin(berth, id, start) {
  const after = (await rowsOf(berth, id)).at(-1)?.seq ?? 0;
  await start();
  return {
    row: (matches) => untilRow(berth, id, (row) => row.seq > after && matches(row)),
    async ended() {
      const end = await this.row(({ kind }) => kind === 'end');
      const rows = (await rowsOf(berth, id)).filter(({ seq }) => seq > after && seq <= end.seq);
      const of = (kind) => rows.filter((row) => row.kind === kind);
      return {
        end,
        rows,
        of,
        text: of('text')
          .map(({ text }) => text)
          .join(''),
      };
    },
  };
}

export const startTurn = (berth, id, text = 'Go on', more = {}) =>
  begin(berth, id, () => berth.api.agent.send.mutate({ id, text, ...more }));

export const turn = async (berth, id, text?, more?) => (await startTurn(berth, id, text, more)).ended();

export const retry = async (berth, id) =>
  (await begin(berth, id, () => berth.api.agent.retry.mutate({ id }))).ended();

export const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
  'base64',
);
