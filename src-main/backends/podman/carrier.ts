import { Duplex } from 'node:stream';
import { Channel, encodeFrame, FrameDecoder } from '../../protocol/frames.ts';
import { LINK_WINDOW_BYTES } from '../../protocol/layout.ts';

/** Podman holds back a read that is exactly one detach key. No write ends in one if each ends with this. */
const TRAILER = encodeFrame(Channel.data, Buffer.alloc(0));

/** Turns a stream of frames, from an exec or the guest's socket, into a plain two-way pipe to the guest, with back-pressure. */
export function carrierOver(exec: Duplex, onStderr: (chunk: Buffer) => void): Duplex {
  const decoder = new FrameDecoder();
  const carrier = new Duplex({
    // HTTP/2 stops reading while it writes, and Podman stops taking input while its output waits. So this
    // takes all that flow control lets a guest send; only one that ignores it is ever held back.
    readableHighWaterMark: LINK_WINDOW_BYTES,
    read: () => void exec.resume(),
    writev(writes, done) {
      const frame = encodeFrame(Channel.data, Buffer.concat(writes.map(({ chunk }) => chunk)));
      exec.write(Buffer.concat([frame, TRAILER]), done);
    },
    destroy(error, done) {
      exec.destroy();
      done(error);
    },
  });
  exec.on('data', (chunk: Buffer) => {
    try {
      for (const { channel, payload } of decoder.push(chunk)) {
        if (channel !== Channel.data) onStderr(payload);
        else if (!carrier.push(payload)) exec.pause();
      }
    } catch {
      carrier.destroy();
    }
  });
  for (const event of ['end', 'error', 'close']) exec.on(event, () => carrier.destroy());
  return carrier;
}
