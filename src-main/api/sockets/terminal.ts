import { z } from 'zod';
import type { Terminals } from '../../terminal/terminals.ts';
import type { SocketEndpoint } from '../endpoint.ts';

const side = z.int().min(1).max(2000);
export const sizeSchema = z.object({ cols: side, rows: side });

const messageSchema = z.union([z.object({ ack: z.int().min(0) }), z.object({ size: sizeSchema })]);
export type TerminalMessage = z.infer<typeof messageSchema>;

/**
 * Binary messages are the terminal's input and output. The one text message to the window, which
 * comes first, is the size that the replay was made for.
 */
export const terminalSocket =
  (terminals: Terminals): SocketEndpoint =>
  (query, socket) => {
    const { terminal } = terminals.get(query.get('terminal') ?? '');
    socket.send(JSON.stringify(terminal.size));
    const viewer = terminal.watch((data) => socket.send(data));
    socket.on('close', () => viewer[Symbol.dispose]());
    socket.on('message', (data: Buffer, isBinary) => {
      if (isBinary) return terminal.write(data);
      try {
        const message = messageSchema.parse(JSON.parse(data.toString()));
        if ('ack' in message) viewer.acknowledge(message.ack);
        else terminal.resize(message.size);
      } catch {
        socket.close();
      }
    });
  };
