import { createServer } from 'node:http';
import { Refusal } from './harbour.js';

const MAX_BODY_LENGTH = 10_000;

async function readJson(request) {
  let body = '';
  for await (const chunk of request.setEncoding('utf8')) {
    if (body.length <= MAX_BODY_LENGTH) body += chunk;
  }
  if (body.length > MAX_BODY_LENGTH) throw new Refusal(413, 'The request is too large.');
  try {
    return JSON.parse(body);
  } catch {
    throw new Refusal(400, 'The request is not valid JSON.');
  }
}

async function route(harbour, request) {
  const line = `${request.method} ${request.url.split('?')[0]}`;
  if (line === 'GET /api/berths') return [200, harbour.describe()];
  if (line === 'POST /api/boats') return [201, harbour.moor(await readJson(request))];
  const departure = line.match(/^DELETE \/api\/boats\/([^/]+)$/);
  if (departure) return [200, harbour.depart(departure[1])];
  throw new Refusal(404, 'No such route. Try GET /api/berths.');
}

function explain(error) {
  if (error instanceof Refusal) return [error.status, { error: error.message }];
  console.error(error);
  return [500, { error: 'The API failed. Its log says why.' }];
}

export function createApi(harbour) {
  return createServer(async (request, response) => {
    const [status, body] = await route(harbour, request).catch(explain);
    response.writeHead(status, { 'content-type': 'application/json' }).end(`${JSON.stringify(body)}\n`);
  });
}
