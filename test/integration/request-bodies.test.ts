import { expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { request } from '../support/http.ts';
import { makeProject } from '../support/project.ts';

const berth = useBerth();

const SERVER = `require('http').createServer((request, response) => {
  response.write(request.method + ' ' + request.url + ' ');
  request.pipe(response);
}).listen(3000)`;

test('a request whose body is there before its connection to the app arrives whole', async () => {
  const services = { web: { command: 'node server.js', port: 3000 } };
  const { id, ports } = await berth.open(makeProject({ 'berth.json': { services }, 'server.js': SERVER }));
  await berth.untilListening(id, 3000);
  for (const body of ['{"a":1}', 'é'.repeat(2000)]) {
    const { text } = await request(`${ports[0].url}/boats`, { method: 'POST', body });
    expect(text).toBe(`POST /boats ${body}`);
  }
});
