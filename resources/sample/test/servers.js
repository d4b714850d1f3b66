import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { createApi } from '../api/app.js';
import { createHarbour } from '../api/harbour.js';
import { createWeb } from '../web/app.js';

async function listen(t, server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return server.address().port;
}

async function start(t) {
  const parent = mkdtempSync(join(tmpdir(), 'harbour-'));
  const folder = join(parent, 'public');
  mkdirSync(folder);
  writeFileSync(join(folder, 'index.html'), 'Ahoy');
  writeFileSync(join(parent, 'private.txt'), 'Not for the page');
  const api = createApi(createHarbour());
  const port = await listen(t, createWeb({ folder, apiPort: await listen(t, api) }));
  t.after(() => rmSync(parent, { recursive: true }));
  return { api, folder, ask: (path, options) => fetch(`http://127.0.0.1:${port}${path}`, options) };
}

test('a boat moors and departs through the web server', async (t) => {
  const { ask } = await start(t);
  const body = JSON.stringify({ name: 'Tern', kind: 'Sailboat', length: 7 });
  const { boat } = await (await ask('/api/boats', { method: 'POST', body })).json();
  assert.equal((await (await ask('/api/berths')).json()).berths[0].boat.name, 'Tern');
  assert.equal((await ask(`/api/boats/${boat.id}`, { method: 'DELETE' })).status, 200);
  assert.equal((await ask(`/api/boats/${boat.id}`, { method: 'DELETE' })).status, 404);
});

test('broken JSON and a stopped API are reported', async (t) => {
  const { api, ask } = await start(t);
  assert.equal((await ask('/api/boats', { method: 'POST', body: '{' })).status, 400);
  api.close().closeAllConnections();
  assert.equal((await ask('/api/berths')).status, 502);
});

test('only the public folder is served', async (t) => {
  const { ask } = await start(t);
  assert.equal(await (await ask('/')).text(), 'Ahoy');
  assert.equal((await ask('/..%2Fprivate.txt')).status, 404);
});

test('every save reloads the page, also one that replaces the file', { timeout: 5000 }, async (t) => {
  const { folder, ask } = await start(t);
  const events = (await ask('/__reload')).body.pipeThrough(new TextDecoderStream()).getReader();
  for (const text of ['one', 'two']) {
    writeFileSync(join(folder, '../draft'), text);
    renameSync(join(folder, '../draft'), join(folder, 'index.html'));
    assert.match((await events.read()).value, /^data: reload/);
  }
});
