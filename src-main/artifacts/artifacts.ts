import { mkdir, readFile, writeFile } from 'node:fs/promises';
import type { ServerResponse } from 'node:http';
import path from 'node:path';
import type { Chat } from '../chat/chat.ts';
import { BerthError } from '../common/errors.ts';
import { randomId } from '../common/hash.ts';
import { type Artifact, imageType } from '../model/artifact.ts';
import type { Events } from '../model/events.ts';
import { type Home, sessionFolder } from '../store/home.ts';

export const MAX_ARTIFACT_BYTES = 20 * 1024 * 1024;
const MAX_TITLE_CHARS = 200;

/** `sandbox` gives the page an origin of its own, whichever listener serves it, and it can load nothing. */
const POLICY = [
  'sandbox allow-scripts',
  "default-src 'none'",
  "script-src 'unsafe-inline'",
  "style-src 'unsafe-inline'",
  'img-src data: blob:',
  'font-src data:',
  'media-src data: blob:',
  "form-action 'none'",
  "base-uri 'none'",
].join('; ');

function mediaTypeOf(type: Artifact['type'], bytes: Buffer): string {
  if (type !== 'image') return `text/${type === 'html' ? 'html' : 'plain'}; charset=utf-8`;
  const found = imageType(bytes) ?? (bytes.includes('<svg') ? 'image/svg+xml' : null);
  if (!found) throw new BerthError('invalid', 'An image must be PNG, JPEG, GIF, WebP or SVG.');
  return found;
}

/** What agents publish. Each is a row of the chat and a file on the host, so it reads while the sandbox is down. */
export class Artifacts {
  constructor(
    private readonly home: Home,
    private readonly chat: Chat,
    private readonly events: Events,
  ) {}

  #file(sessionId: string, id: string): string {
    return path.join(sessionFolder(this.home, sessionId), 'artifacts', id);
  }

  /** Text comes as UTF-8. */
  async publish(sessionId: string, title: string, type: Artifact['type'], bytes: Buffer): Promise<void> {
    if (bytes.length > MAX_ARTIFACT_BYTES)
      throw new BerthError('too-large', `An artifact can be up to ${MAX_ARTIFACT_BYTES / 1024 ** 2} MB.`);
    const [id, mediaType] = [randomId(8), mediaTypeOf(type, bytes)];
    await mkdir(path.dirname(this.#file(sessionId, id)), { recursive: true });
    await writeFile(this.#file(sessionId, id), bytes);
    const named = title.trim().slice(0, MAX_TITLE_CHARS) || 'Untitled';
    this.chat.add(sessionId, { kind: 'artifact', id, title: named, type, mediaType, createdAt: Date.now() });
    this.events.emit('artifactPublished', sessionId);
  }

  /** Newest first. One that was published again under its title is listed once. */
  list(sessionId: string) {
    const versions = Map.groupBy(this.chat.latest(sessionId, 'artifact'), ({ title }) => title);
    return [...versions.values()]
      .flatMap((each) => each.slice(0, 1))
      .map(({ id, title, type, mediaType, createdAt }) => ({ id, title, kind: type, mediaType, createdAt }));
  }

  /** Answers with an artifact, or with 404. Safe on any origin; the caller decides who may ask. */
  async serve(sessionId: string, id: string, response: ServerResponse): Promise<void> {
    const found = this.chat.latest(sessionId, 'artifact').find((each) => each.id === id);
    const bytes = found && (await readFile(this.#file(sessionId, found.id)).catch(() => null));
    if (!found || !bytes) {
      const problem = { code: 'not-found', message: 'There is no such artifact.' };
      return void response
        .writeHead(404, { 'content-type': 'application/json' })
        .end(JSON.stringify(problem));
    }
    response
      .writeHead(200, {
        'content-type': found.mediaType,
        'content-security-policy': POLICY,
        'x-content-type-options': 'nosniff',
        'x-dns-prefetch-control': 'off',
        'referrer-policy': 'no-referrer',
        'cache-control': 'no-store',
      })
      .end(bytes);
  }
}
