import type net from 'node:net';
import { Transform } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import type { Target } from './proxy.ts';
import { connectForVisitor } from './waking.ts';

const BUSY_EVERY_MS = 1000;
/** A browser speaks within this time, and so is turned away before it can wake the sandbox. */
const FIRST_BYTES_MS = 100;

/** No page may talk to a database, and a plain port has no Host or Origin check of its own. */
export const isFromBrowser = (start: Buffer): boolean => {
  const text = start.toString('latin1');
  // The request line of a long address, whose headers have not come yet.
  if (/^[A-Z]+ \/\S{1000,}( HTTP\/1\.1\r\n|$)/.test(text)) return true;
  return (
    /^[A-Z]+ \/\S* HTTP\/1\.1\r\n/.test(text) && /\r\n(origin:|sec-fetch-|user-agent: mozilla\/)/i.test(text)
  );
};

/** Carries the connections of a port that is mapped as plain TCP. */
export function tcpCarrier(target: Target): (socket: net.Socket) => Promise<void> {
  let lastBusy = -Infinity;
  const busy = () => {
    if (performance.now() - lastBusy < BUSY_EVERY_MS) return;
    lastBusy = performance.now();
    const sandbox = target.sandbox();
    sandbox.holds.take('busy')[Symbol.dispose]();
  };
  return async (socket) => {
    let first = true;
    const checked = socket.pipe(
      new Transform({
        transform(chunk: Buffer, _encoding, done) {
          if (first && isFromBrowser(chunk)) return void socket.destroy();
          first = false;
          done(null, chunk);
        },
      }),
    );
    const connect = async () => {
      if (target.sandbox().state.kind !== 'ready') await delay(FIRST_BYTES_MS);
      return socket.destroyed ? null : connectForVisitor(target.sandbox(), target.port, socket);
    };
    const stream = await connect().catch(() => null);
    if (!stream || socket.destroyed) {
      stream?.destroy();
      return void socket.destroy();
    }
    // After an orderly end, each side's last bytes are written out before the other is closed.
    socket.on('close', () => socket.readableEnded || stream.destroy());
    stream.on('close', () => socket.destroySoon());
    checked.pipe(stream).pipe(socket);
    for (const side of [checked, stream]) side.on('data', busy);
  };
}
