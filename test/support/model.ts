import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';

export const say = (content) => [{ content }];

/** A tool call, as the deltas of a reply. `input` may be raw text. */
export const call = (name, input, more = {}) => [
  {
    tool_calls: [
      {
        index: 0,
        id: `id-${Math.random()}`,
        type: 'function',
        function: { name, arguments: typeof input === 'string' ? input : JSON.stringify(input) },
        ...more,
      },
    ],
  },
];

/** Among a reply's deltas, this names why it ended. */
export const finish = (reason) => ({ finish: reason });

export const refuse = (status, message) => (_body, response) =>
  void response
    .writeHead(status, { 'content-type': 'application/json' })
    .end(JSON.stringify({ error: { message } }));

/**
 * An OpenAI-compatible server on loopback that plays back replies. A reply is a list of deltas, among
 * which a function is awaited with the response; or it is a function of the request that gives such a list.
 */
export class ScriptedModel {
  replies = [];
  requests = [];
  /** Answers to other requests than for a completion, by path. */
  routes = {};
  /** Used when `replies` is empty. */
  otherwise = refuse(500, 'The script has no more replies.');
  seen = [];

  async start() {
    this.server = http.createServer((request, response) => this.#answer(request, response));
    await once(this.server.listen(this.port ?? 0, '127.0.0.1'), 'listening');
    this.port = this.server.address().port;
    this.url = `http://127.0.0.1:${this.port}/v1`;
    return this;
  }

  play(...replies) {
    this.replies = replies;
    this.requests = [];
  }

  /** What the model was told in answer to each call of the last request. */
  results() {
    return this.requests.at(-1).messages.flatMap(({ role, content }) => (role === 'tool' ? content : []));
  }

  async #answer(request, response) {
    const raw = await text(request);
    this.seen.push({ url: request.url, headers: request.headers });
    if (request.url !== '/v1/chat/completions') {
      const models = { data: [{ id: 'scripted' }, { id: 'scripted-large' }] };
      const route = { '/v1/models': () => models, ...this.routes }[request.url];
      return response.writeHead(route ? 200 : 404).end(JSON.stringify(route?.() ?? {}));
    }
    const body = JSON.parse(raw);
    this.requests.push(body);
    const reply = this.replies.shift() ?? this.otherwise;
    const deltas = typeof reply === 'function' ? await reply(body, response) : reply;
    if (!deltas) return;
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    const send = (choice) =>
      new Promise((sent) =>
        response.write(`data: ${JSON.stringify({ choices: [{ index: 0, ...choice }] })}\n\n`, sent),
      );
    let reason = deltas.some((delta) => delta.tool_calls) ? 'tool_calls' : 'stop';
    for (const delta of deltas) {
      if (typeof delta === 'function') await delta(response);
      else if (delta.finish) reason = delta.finish;
      else await send({ delta });
      if (response.destroyed || response.writableEnded) return;
    }
    await send({ delta: {}, finish_reason: reason });
    response.end('data: [DONE]\n\n');
  }

  async stop() {
    const closed = once(this.server.close(), 'close');
    this.server.closeAllConnections();
    await closed;
  }
}
