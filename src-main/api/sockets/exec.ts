import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { z } from 'zod';
import type { Problem } from '../../common/errors.ts';
import type { Sandboxes } from '../../sandbox/sandboxes.ts';
import type { SocketEndpoint } from '../endpoint.ts';

export type ExecOutcome = { code: number } | { problem: Problem };

const argvSchema = z.array(z.string().regex(/^[^\0]*$/)).min(1);

/**
 * The client sends the arguments as JSON, then input, then an empty message. Output comes back with
 * a first byte of 1 or 2 for its stream, and last the outcome as JSON.
 */
export const execSocket =
  (sandboxes: Sandboxes): SocketEndpoint =>
  async (query, socket) => {
    const sandbox = sandboxes.of(query.get('id') ?? '');
    const gone = new AbortController();
    socket.on('close', () => gone.abort());
    const body = new PassThrough().on('drain', () => socket.resume());
    const first = once(socket, 'message', gone);
    socket.on('message', (data: Buffer, isBinary) => {
      if (!isBinary || body.writableEnded) return;
      if (data.length === 0) body.end();
      else if (!body.write(data)) socket.pause();
    });
    try {
      const argv = argvSchema.parse(JSON.parse(String((await first)[0])));
      await sandbox.wake();
      const code = await sandbox.handle.run(
        { argv },
        {
          body,
          signal: gone.signal,
          onOutput: (chunk, stream) =>
            new Promise((sent) =>
              socket.send(Buffer.concat([Buffer.of(stream === 'stdout' ? 1 : 2), chunk]), sent),
            ),
        },
      );
      socket.send(JSON.stringify({ code } satisfies ExecOutcome));
      socket.close();
    } finally {
      // Input that the command never read must not keep the closing handshake from being heard.
      body.end();
      socket.resume();
    }
  };
