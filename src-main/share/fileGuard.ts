import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { Handle } from '../sandbox/handle.ts';
import { judge, type Kind, kindOf, looksLikeFile, nameKey, referencesIn } from './filePolicy.ts';

/** One page load asks many times; a walk this recent serves them all. */
const NAMES_FRESH_MS = 1000;
const MAX_REFERENCES = 200_000;
/** Longer than any reference, so that one cut in two by a chunk's end is found with the next. */
const OVERLAP_CHARS = 3200;

/** Applies filePolicy.ts to the visitors of one port. */
export class FileGuard {
  readonly #referenced = new Set<string>();
  #names: { at: number; keys: Promise<Set<string>> } | undefined;

  constructor(private readonly handle: () => Handle) {}

  /** Whether the request may go on. If so, its answer is watched from here on. */
  async admit(request: IncomingMessage, response: ServerResponse, prefix: string): Promise<boolean> {
    const target = request.url ?? '';
    const verdict = judge(target, (path) => this.#referenced.has(path));
    if (
      verdict.kind === 'refuse' ||
      (verdict.kind === 'unless-named' && (await this.#fileNames()).has(verdict.key))
    )
      return false;
    // Each answer has to come whole and plain, to be read for what it refers to.
    for (const name of ['accept-encoding', 'if-none-match', 'if-modified-since'])
      delete request.headers[name];

    let kind: Kind = 'other';
    const writeHead = response.writeHead.bind(response);
    const write = response.write.bind(response);
    let tail = '';
    Object.assign(response, {
      writeHead(status: number, ...rest: [string | undefined, OutgoingHttpHeaders] | [OutgoingHttpHeaders?]) {
        const headers = (rest.at(-1) as OutgoingHttpHeaders | undefined) ?? {};
        const found = status < 300 ? kindOf(String(headers['content-type'])) : 'other';
        if (
          verdict.kind === 'unless-file' &&
          status < 300 &&
          looksLikeFile(found, 'last-modified' in headers)
        ) {
          response.destroy();
          return response;
        }
        if (request.method === 'GET') kind = found;
        if (typeof headers.location === 'string')
          headers.location = headers.location.replace(/^(?=\/(?!\/))/, prefix);
        // A tunnel's cache must not answer in Berth's place, least of all after the link is revoked.
        const given = String(headers['cache-control']);
        headers['cache-control'] = /no-store/.test(given)
          ? 'no-store'
          : /immutable/.test(given)
            ? 'private, max-age=31536000, immutable'
            : 'private, no-cache';
        return writeHead(status, headers);
      },
      write: (chunk: Buffer | string) => {
        if (kind !== 'other' && this.#referenced.size < MAX_REFERENCES) {
          const text = tail + chunk.toString();
          tail = text.slice(-OVERLAP_CHARS);
          for (const path of referencesIn(text, kind, target)) this.#referenced.add(path);
        }
        return write(chunk);
      },
    });
    return true;
  }

  #fileNames(): Promise<Set<string>> {
    if (!this.#names || performance.now() - this.#names.at > NAMES_FRESH_MS) {
      const keys = this.handle()
        .call('share.fileNames', null, { background: true })
        .then(({ result }) => new Set(result.map(nameKey)));
      this.#names = { at: performance.now(), keys };
    }
    return this.#names.keys;
  }
}
