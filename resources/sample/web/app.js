import { readFile } from 'node:fs/promises';
import { createServer, request as send } from 'node:http';
import { extname, join, sep } from 'node:path';
import { pipeline } from 'node:stream';
import { createReloader } from './reload.js';

const TYPES = {
  '.html': 'text/html; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.json': 'application/json',
  '.svg': 'image/svg+xml',
  '.png': 'image/png',
  '.jpg': 'image/jpeg',
};

async function serveFile(folder, path, response) {
  try {
    const file = join(folder, decodeURIComponent(path), path.endsWith('/') ? 'index.html' : '');
    if (!file.startsWith(folder + sep)) throw new Error('Outside the public folder');
    const body = await readFile(file);
    const type = TYPES[extname(file)] ?? 'application/octet-stream';
    response.writeHead(200, { 'content-type': type, 'cache-control': 'no-store' }).end(body);
  } catch {
    response.writeHead(404, { 'content-type': 'text/plain' }).end('Not found\n');
  }
}

function passToApi(port, request, response) {
  const { method, url: path, headers } = request;
  const upstream = send({ host: '127.0.0.1', port, method, path, headers }, (answer) => {
    pipeline(answer, response.writeHead(answer.statusCode, answer.headers), () => {});
  });
  upstream.on('error', () => {
    if (response.headersSent) return response.destroy();
    response.writeHead(502, { 'content-type': TYPES['.json'] });
    response.end(JSON.stringify({ error: 'The API is not answering.' }));
  });
  response.on('close', () => upstream.destroy());
  request.pipe(upstream);
}

export function createWeb({ folder, apiPort }) {
  const reloader = createReloader(folder);
  return createServer((request, response) => {
    const [path] = request.url.split('?');
    if (path === '/__reload') reloader.subscribe(response);
    else if (path.startsWith('/api/')) passToApi(apiPort, request, response);
    else serveFile(folder, path, response);
  }).on('close', reloader.close);
}
