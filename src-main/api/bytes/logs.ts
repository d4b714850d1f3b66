import { pipeline } from 'node:stream/promises';
import { z } from 'zod';
import type { Logs } from '../../services/logs.ts';
import type { SessionStore } from '../../store/sessions.ts';
import type { ByteEndpoint } from '../endpoint.ts';

const querySchema = z.object({
  id: z.string(),
  source: z.string().max(60).optional(),
  after: z.coerce.number().optional(),
  before: z.coerce.number().optional(),
  lines: z.coerce.number().min(1).default(Infinity),
});

/** A session's log entries, newest first. Each line of the reply is a JSON array of some. */
export const logsEndpoint =
  (sessions: SessionStore, logs: Logs): ByteEndpoint =>
  async (params, _request, response) => {
    const { id, ...query } = querySchema.parse(Object.fromEntries(params));
    sessions.get(id);
    await pipeline(
      async function* () {
        for await (const batch of logs.newestFirst(id, query)) yield `${JSON.stringify(batch)}\n`;
      },
      response.writeHead(200, { 'content-type': 'application/jsonl' }),
    );
  };
