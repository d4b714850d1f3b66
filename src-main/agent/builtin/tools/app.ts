import { setTimeout as delay } from 'node:timers/promises';
import { z } from 'zod';
import { clip } from '../../../common/clip.ts';
import { BerthError } from '../../../common/errors.ts';
import { ARTIFACT_KINDS } from '../../../model/artifact.ts';
import { plain } from './commands.ts';
import { readBytes, textOf } from './files.ts';
import { loose, type ToolContext, tool } from './tool.ts';

const LOG_LINES = 100;
const LOOK_MS = 100;
/** Longer than the guest takes to notice that the last run's port has closed. */
const SETTLE_MS = 600;
const START_MS = 30_000;

async function logText({ app, id, maxChars }: ToolContext, query: { source?: string; since?: number }) {
  const lines = await app.logs.read(id, { ...query, lines: LOG_LINES });
  const text = lines.map(({ source, text }) => (query.source ? text : `${source}: ${text}`)).join('\n');
  return clip(plain(text), maxChars - 100, 0);
}

export const appTools = {
  service: tool({
    description: 'Start or restart a service, such as the dev server.',
    kind: 'execute',
    input: z.object({ name: z.string() }),
    title: ({ name }) => `Restart the service ${name}`,
    async run({ name }, context) {
      const { app, id, signal } = context;
      const since = Date.now();
      await app.services.start(id, name);
      await delay(SETTLE_MS, null, { signal });
      const look = () => {
        const { state, port } = app.services.list(id).find((each) => each.name === name) ?? {};
        if (state?.kind !== 'running') return { text: `${name} has ended.`, failed: true };
        if (!port) return { text: `${name} runs.` };
        if (app.listening.of(id).some((each) => each.port === port))
          return { text: `${name} listens on port ${port}.` };
        return Date.now() - since > START_MS ? { text: `${name} runs, but not yet on port ${port}.` } : null;
      };
      let found = look();
      for (; !found; found = look()) await delay(LOOK_MS, null, { signal });
      return { ...found, text: `${await logText(context, { source: name, since })}\n[${found.text}]` };
    },
  }),

  logs: tool({
    description: 'Read the latest log lines of a service, "setup" or "browser", or of all.',
    kind: 'read',
    input: z.object({ source: z.string().optional() }),
    title: ({ source }) => (source ? `Read the logs of ${source}` : 'Read the logs'),
    async run({ source }, context) {
      const sources = context.app.logs.sources(context.id);
      if (source && !sources.includes(source))
        return {
          text: `${source} has logged nothing. There are logs of: ${sources.join(', ') || 'nothing'}.`,
        };
      return { text: (await logText(context, { source })) || 'Nothing has been logged.' };
    },
  }),

  page: tool({
    description: "See the page in the user's preview: text, structure, console errors, failed requests.",
    kind: 'fetch',
    input: z.object({ screenshot: loose(z.boolean()).optional() }),
    title: () => 'Inspect the page',
    async run({ screenshot }, { app, id, signal, maxChars }) {
      const page = await app.pages.inspect(id, { screenshot }, signal);
      const section = (name: string, lines: string[]) =>
        `${name}: ${clip(lines.join('\n'), Math.floor(maxChars / 4)) || 'none'}`;
      const head = [
        `Route: ${page.route}`,
        `Title: ${page.title}`,
        section('Console errors', page.errors),
        section('Failed requests', page.failedRequests),
        ...(screenshot && !page.screenshot ? ['No screenshot: only the desktop app takes one.'] : []),
      ].join('\n');
      return {
        text: clip(`${head}\n\n${page.outline}`, maxChars, 0.9),
        picture: page.screenshot && { mediaType: 'image/png', data: page.screenshot.toString('base64') },
      };
    },
  }),

  publish: tool({
    description:
      'Show the user a report or plan (Markdown), image or self-contained HTML page. Give content or path.',
    kind: 'other',
    input: z.object({
      title: z.string(),
      kind: z.enum(ARTIFACT_KINDS),
      content: z.string().optional(),
      path: z.string().optional(),
    }),
    title: ({ title }) => `Publish ${title}`,
    async run({ title, kind, content, path }, context) {
      if (!content && !path) throw new BerthError('invalid', 'Give content or path.');
      const given = content ? Buffer.from(content) : await readBytes(context, path ?? '');
      const bytes = content || kind === 'image' ? given : Buffer.from(textOf(given, path ?? '').text);
      await context.artifacts.publish(context.id, title, kind, bytes);
      return { text: 'Published.' };
    },
  }),

  plan: tool({
    description: 'Show your plan for a long task, and how many steps are done.',
    kind: 'think',
    input: z.object({ steps: loose(z.array(z.string())), done: loose(z.number()).optional() }),
    title: () => 'Plan',
    async run({ steps, done = 0 }, { plan }) {
      const statusOf = (index: number) =>
        index < done ? 'completed' : index === done ? 'in_progress' : 'pending';
      await plan(steps.map((content, index) => ({ content, priority: 'medium', status: statusOf(index) })));
      return { text: 'Shown.' };
    },
  }),
};
