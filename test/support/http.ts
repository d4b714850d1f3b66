import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';

/** Starts a request to a loopback URL. Node does not resolve `*.localhost`, so it dials the address and sets Host. */
export function startRequest(url, { headers = {}, ...options } = {}) {
  const { host, port, pathname, search } = new URL(url);
  return http.request({
    host: '127.0.0.1',
    port,
    path: pathname + search,
    agent: false,
    headers: { host, ...headers },
    ...options,
  });
}

export async function request(url, { body = undefined, ...options } = {}) {
  const [response] = await once(startRequest(url, options).end(body), 'response');
  return { status: response.statusCode, headers: response.headers, text: await text(response) };
}

/** A server of the test's own, on loopback. */
export async function serve(handler, port = 0) {
  const server = http.createServer(handler);
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    server,
    port: server.address().port,
    [Symbol.dispose]() {
      server.close();
      server.closeAllConnections();
    },
  };
}
