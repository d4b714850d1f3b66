import { appendFileSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import type { Changes } from '../common/changes.ts';
import { nullIfMissing } from '../common/errors.ts';
import { log } from '../common/log.ts';
import { type Home, sessionFolder } from '../store/home.ts';

/** Per source; one full file and one before it are kept. */
const MAX_LOG_BYTES = 2 * 1024 * 1024;

/** `setup`, or `service-` and a service's name. */
export type LogSource = 'setup' | `service-${string}`;

/** The output of setup and of services, kept on the host so that it reads while the sandbox is down. */
export class Logs {
  constructor(
    private readonly home: Home,
    private readonly changes: Changes,
  ) {}

  #file(sessionId: string, source: LogSource): string {
    return path.join(sessionFolder(this.home, sessionId), 'logs', `${source}.log`);
  }

  append(sessionId: string, source: LogSource, text: string | Buffer): void {
    const file = this.#file(sessionId, source);
    try {
      mkdirSync(path.dirname(file), { recursive: true });
      appendFileSync(file, text);
      if (statSync(file).size > MAX_LOG_BYTES) renameSync(file, `${file}.1`);
    } catch (error) {
      log('Writing a log', error);
    }
    this.changes.announce('services.tail', sessionId);
  }

  async tail(sessionId: string, source: LogSource, lines: number): Promise<string> {
    const file = this.#file(sessionId, source);
    const parts = await Promise.all(
      [`${file}.1`, file].map((each) => readFile(each, 'utf8').catch(nullIfMissing)),
    );
    return parts.join('').split('\n').slice(-lines).join('\n');
  }
}
