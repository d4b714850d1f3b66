import { mkdir, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { BerthError, nullIfMissing } from '../common/errors.ts';
import { randomId } from '../common/hash.ts';
import { imageType } from '../model/artifact.ts';
import { MAX_ATTACHMENT_BYTES } from '../model/chatLimits.ts';
import type { Attachment } from '../model/message.ts';
import { FORMATS } from '../store/formats.ts';
import { type Home, sessionFolder } from '../store/home.ts';

/** Where a sandbox has its own copies. */
export const ATTACHMENTS_INSIDE = '/tmp/attachments';
const MAX_NAME_CHARS = 60;

export const pathInside = ({ id, name }: Attachment): string => `${ATTACHMENTS_INSIDE}/${id}/${name}`;

export const tooLargeToAttach = () =>
  new BerthError('too-large', `An attachment can be up to ${MAX_ATTACHMENT_BYTES / 1024 ** 2} MB.`);

/** Copies of the files that the user attached. They never change, and go with the session. */
export class Attachments {
  constructor(private readonly home: Home) {}

  #file(sessionId: string, id: string): string {
    if (!/^[0-9a-f]{8}$/.test(id)) throw new BerthError('invalid', `"${id}" names no attachment.`);
    return path.join(sessionFolder(this.home, sessionId), 'attachments', id);
  }

  async add(sessionId: string, givenName: string, bytes: Buffer): Promise<Attachment> {
    const safe = [...givenName.replace(/[/\\\p{Cc}]/gu, '_')].slice(-MAX_NAME_CHARS).join('');
    const name = /^\.*$/.test(safe) ? 'file' : safe;
    const attachment = { id: randomId(), name, size: bytes.length, image: imageType(bytes) };
    const file = this.#file(sessionId, attachment.id);
    await mkdir(path.dirname(file), { recursive: true });
    await writeFile(file, bytes, { flag: 'wx' });
    await writeFile(`${file}.json`, FORMATS.attachment.stringify(attachment));
    return attachment;
  }

  async #load(file: string): Promise<Buffer> {
    const bytes = await readFile(file).catch(nullIfMissing);
    if (!bytes) throw new BerthError('not-found', 'That attachment is gone.', { fix: 'Attach it again.' });
    return bytes;
  }

  async describe(sessionId: string, id: string): Promise<Attachment> {
    return FORMATS.attachment.parse((await this.#load(`${this.#file(sessionId, id)}.json`)).toString());
  }

  read(sessionId: string, id: string): Promise<Buffer> {
    return this.#load(this.#file(sessionId, id));
  }
}
