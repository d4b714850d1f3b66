import { PassThrough } from 'node:stream';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { carrierOver } from '../../src-main/backends/podman/carrier.ts';
import { encodeFrame, FrameDecoder, MAX_FRAME_BYTES } from '../../src-main/protocol/frames.ts';
import { parseReply } from '../../src-main/sandbox/exchange.ts';

const frames = fc.array(
  fc.record({ channel: fc.nat(4), payload: fc.uint8Array({ maxLength: 40 }).map(Buffer.from) }),
);

test('frames come out as they went in, wherever the stream is cut', async () => {
  await fc.assert(
    fc.property(frames, fc.array(fc.integer({ min: 1, max: 30 }), { minLength: 1 }), (sent, sizes) => {
      const bytes = Buffer.concat(sent.map(({ channel, payload }) => encodeFrame(channel, payload)));
      const decoder = new FrameDecoder();
      const received = [];
      for (let at = 0, step = 0; at < bytes.length; step++) {
        const size = sizes[step % sizes.length];
        received.push(...decoder.push(bytes.subarray(at, at + size)));
        at += size;
      }
      expect(received).toEqual(sent);
    }),
  );
});

test('a frame that announces too much is refused from its header alone', () => {
  const header = Buffer.alloc(8);
  header.writeUInt32BE(MAX_FRAME_BYTES + 1, 4);
  expect(() => new FrameDecoder().push(header)).toThrow('Not a valid frame');
  expect(() => new FrameDecoder().push(Buffer.from('HTTP/1.1 200 OK'))).toThrow('Not a valid frame');
});

test('no write to the guest ends in a byte that Podman could hold back', async () => {
  await fc.assert(
    fc.property(fc.uint8Array({ minLength: 1 }), (bytes) => {
      const exec = new PassThrough();
      const written = [];
      exec.write = (chunk) => written.push(chunk) > 0;
      carrierOver(exec, () => {}).write(bytes);
      expect(written[0].at(-1)).toBe(0);
      expect(Buffer.concat(new FrameDecoder().push(written[0]).map(({ payload }) => payload))).toEqual(
        Buffer.from(bytes),
      );
    }),
  );
});

test.each(['{"code":"0"}', 'null', '{', ''])('the reply %j is refused', (text) => {
  expect(() => parseReply({ channel: 3, payload: Buffer.from(text) }, z.object({ code: z.int() }))).toThrow(
    'makes no sense',
  );
});
