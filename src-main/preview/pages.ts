import { EventEmitter, on } from 'node:events';
import { z } from 'zod';
import { BerthError } from '../common/errors.ts';
import { randomId } from '../common/hash.ts';
import { portSchema } from '../model/settings.ts';
import type { PreferenceStore } from '../store/preferences.ts';

/** A page that is stuck in a loop, or shows an alert, never answers. */
const ANSWER_TIMEOUT_MS = 15_000;
const MAX_OUTLINE_CHARS = 20_000;
const MAX_SCREENSHOT_CHARS = 32 * 1024 * 1024;

const route = z.string().max(8000);
const notes = z.array(z.string().max(4000)).max(50);

export const contextSchema = z.object({
  route,
  viewport: z.object({ width: z.int().min(0), height: z.int().min(0) }),
  port: portSchema,
});

/** All of it is the page's own, untrusted text. */
export const findingsSchema = z.object({
  route,
  title: z.string().max(1000),
  outline: z.string().max(MAX_OUTLINE_CHARS),
  errors: notes,
  failedRequests: notes,
  screenshot: z.base64().max(MAX_SCREENSHOT_CHARS).optional(),
});

export type PageContext = z.infer<typeof contextSchema>;
export type Findings = z.infer<typeof findingsSchema>;

export interface Question {
  key: string;
  screenshot: boolean;
}

type Window = EventEmitter<{ question: [Question] }>;

/** What the windows' previews show. Only a window can see into a page, so questions go to one. */
export class Pages {
  readonly #windows = new Map<Window, string>();
  readonly #waiting = new Map<string, { window: Window; resolve(findings: Findings | null): void }>();

  constructor(private readonly preferences: PreferenceStore) {}

  /** What Preview shows now, or last showed. */
  context(id: string): PageContext | null {
    return contextSchema.safeParse(this.preferences.get(`ui/${id}/preview/context`)).data ?? null;
  }

  show(id: string, context: PageContext): void {
    this.preferences.set(`ui/${id}/preview/context`, context);
  }

  /** A window reads these for as long as it has the session's page loaded. */
  async *questions(id: string, signal?: AbortSignal): AsyncGenerator<Question> {
    const window: Window = new EventEmitter();
    this.#windows.set(window, id);
    try {
      for await (const [question] of on(window, 'question', { signal })) yield question;
    } finally {
      this.#windows.delete(window);
      for (const each of this.#waiting.values()) if (each.window === window) each.resolve(null);
    }
  }

  answer(key: string, findings: Findings | null): void {
    this.#waiting.get(key)?.resolve(findings);
  }

  /** The page's text and structure, its errors and its failed requests. Only the desktop app gives a PNG. */
  async inspect(id: string, { screenshot = false }: { screenshot?: boolean } = {}, signal?: AbortSignal) {
    const windows = [...this.#windows].flatMap(([window, shown]) => (shown === id ? [window] : [])).reverse();
    if (windows.length === 0) {
      throw new BerthError('conflict', "No window has this session's preview loaded.", {
        fix: 'Open the session in Berth and show its Preview tab.',
      });
    }
    for (const window of windows) {
      const findings = await this.#ask(window, screenshot, signal);
      if (!findings) continue;
      const { screenshot: png, ...rest } = findings;
      return { ...rest, ...(png ? { screenshot: Buffer.from(png, 'base64') } : {}) };
    }
    throw new BerthError('failed', 'The previewed page did not answer. It may be busy, or not be HTML.', {
      fix: 'Refresh the preview and try again.',
    });
  }

  async #ask(window: Window, screenshot: boolean, signal?: AbortSignal): Promise<Findings | null> {
    signal?.throwIfAborted();
    const key = randomId(8);
    const { promise, resolve, reject } = Promise.withResolvers<Findings | null>();
    const giveUp = () => reject(signal?.reason);
    const timer = setTimeout(resolve, ANSWER_TIMEOUT_MS, null);
    signal?.addEventListener('abort', giveUp);
    this.#waiting.set(key, { window, resolve });
    window.emit('question', { key, screenshot });
    try {
      return await promise;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', giveUp);
      this.#waiting.delete(key);
    }
  }
}
