import { createHmac, randomBytes, randomInt } from 'node:crypto';
import http from 'node:http';
import { errnoOf } from '../common/errors.ts';
import { listenOnLoopback } from '../network/loopback.ts';
import type { Artifacts } from './artifacts.ts';

/** The range for temporary ports, which no port map uses. */
const PORTS = { from: 49_152, to: 65_536 };
const MAX_TRIES = 20;

/** Serves each artifact on a host name of its own that cannot be guessed. It listens only once one is shown. */
export class ArtifactOrigin {
  readonly #secret = randomBytes(32);
  readonly #byHost = new Map<string, [sessionId: string, id: string]>();
  #listening: Promise<{ port: number; listener: Disposable }> | undefined;

  constructor(private readonly artifacts: Artifacts) {}

  async urlOf(sessionId: string, id: string): Promise<string> {
    const { port } = await (this.#listening ??= this.#listen());
    const label = createHmac('sha256', this.#secret).update(`${sessionId}/${id}`).digest('hex').slice(0, 32);
    const host = `artifact-${label}.localhost:${port}`;
    this.#byHost.set(host, [sessionId, id]);
    return `http://${host}/`;
  }

  async #listen() {
    const server = http.createServer((request, response) => {
      const found = request.url === '/' && this.#byHost.get(request.headers.host ?? '');
      if (found) this.artifacts.serve(...found, response).catch(() => response.destroy());
      else response.writeHead(404).end();
    });
    for (let tries = 1; ; tries++) {
      const port = randomInt(PORTS.from, PORTS.to);
      try {
        return {
          port,
          listener: await listenOnLoopback(port, (socket) => server.emit('connection', socket)),
        };
      } catch (error) {
        if (tries < MAX_TRIES && ['EADDRINUSE', 'EACCES'].includes(errnoOf(error) ?? '')) continue;
        this.#listening = undefined;
        throw error;
      }
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    (await this.#listening)?.listener[Symbol.dispose]();
  }
}
