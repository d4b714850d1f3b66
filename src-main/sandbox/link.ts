import { addAbortListener, once, setMaxListeners } from 'node:events';
import http2 from 'node:http2';
import { addAbortSignal, type Duplex } from 'node:stream';
import { BerthError } from '../common/errors.ts';
import { randomId } from '../common/hash.ts';
import type { Podman } from '../engine/engine.ts';
import { execStream } from '../engine/exec.ts';
import {
  HATCH_VARIABLE,
  JOB_VARIABLE,
  LINK_WINDOW_BYTES,
  STREAM_WINDOW_BYTES,
  TUNNEL,
} from '../guest/layout.ts';
import { carrierOver } from './carrier.ts';
import type { Hatch } from './hatch.ts';
import { GUEST_COMMAND } from './runtime.ts';

const START_TIMEOUT_MS = 30_000;
/** A guest that leaves a ping unanswered for this long is taken to hang. */
const PING_TIMEOUT_MS = 10_000;

/** The one held stream to a container's guest, on which every request is a stream of its own. */
export class Link {
  #probe: NodeJS.Timeout | undefined;

  private constructor(
    private readonly session: http2.ClientHttp2Session,
    private readonly ending: AbortController,
    private readonly hatch?: Hatch,
  ) {
    for (const event of ['error', 'close', 'goaway']) session.on(event, () => ending.abort());
    addAbortListener(this.lost, () => {
      this.forgetProbe();
      session.destroy();
    });
  }

  static async open(podman: Podman, container: string, hatch?: Hatch): Promise<Link> {
    const ending = new AbortController();
    const { signal } = ending;
    setMaxListeners(0, signal);
    let said = '';
    const carry = (stream: Duplex) =>
      addAbortSignal(
        signal,
        carrierOver(stream, (text) => (said = (said + text).slice(-2000))),
      )
        .on('error', () => {})
        .on('close', () => ending.abort());
    using expected = hatch?.expect(signal);
    const env = [
      'NODE_OPTIONS=',
      'LD_PRELOAD=',
      'OPENSSL_CONF=/dev/null',
      `${JOB_VARIABLE}=guest-${randomId()}`,
      `${HATCH_VARIABLE}=${expected?.key ?? ''}`,
    ];
    const exec = carry(await execStream(podman, container, GUEST_COMMAND, env));
    using _ = setTimeout(() => ending.abort(), START_TIMEOUT_MS);
    try {
      // The guest speaks first, on whichever of the two it can.
      const socket = await Promise.race([
        once(exec, 'readable', { signal }).then(() => null),
        ...(expected ? [expected.socket] : []),
      ]);
      if (socket) exec.once('readable', () => ending.abort());
      const session = http2.connect('http://guest', {
        createConnection: () => (socket ? carry(socket) : exec),
        settings: { enablePush: false, initialWindowSize: STREAM_WINDOW_BYTES },
        maxSessionMemory: LINK_WINDOW_BYTES / 1024 / 1024,
      });
      const link = new Link(session, ending, hatch);
      await once(session, 'remoteSettings', { signal });
      session.setLocalWindowSize(LINK_WINDOW_BYTES);
      return link;
    } catch {
      ending.abort();
      throw new BerthError('failed', "Berth's helper did not start in the sandbox.", { detail: said.trim() });
    }
  }

  /** Aborts when the stream ends, for whatever reason. */
  get lost(): AbortSignal {
    return this.ending.signal;
  }

  request(path: string): http2.ClientHttp2Stream {
    if (this.lost.aborted) throw linkLost();
    const stream = this.session.request({ ':method': 'POST', ':path': path });
    // Readers see a failure as the stream's early end.
    stream.on('error', () => {});
    return stream;
  }

  /** A connection to a port on the sandbox's loopback, or `null` if nothing listens. */
  async connect(port: number): Promise<Duplex | null> {
    using expected = this.hatch?.expect(this.lost);
    const stream = this.request(`/connect/${port}/${expected?.key ?? ''}`);
    const status = await new Promise((resolve, reject) => {
      stream.once('response', (headers) => resolve(headers[':status']));
      stream.once('close', () => reject(linkLost()));
    });
    if (status === TUNNEL.onStream) return stream;
    stream.close(http2.constants.NGHTTP2_CANCEL);
    stream.destroy();
    return status === TUNNEL.throughHatch && expected ? await expected.socket : null;
  }

  /** Checks that the guest still answers, and drops the link if not. */
  probe(): void {
    if (this.#probe || this.lost.aborted) return;
    this.#probe = setTimeout(() => this.close(), PING_TIMEOUT_MS);
    this.session.ping(() => this.forgetProbe());
  }

  /** A frozen guest cannot answer, and that is no fault. */
  forgetProbe(): void {
    clearTimeout(this.#probe);
    this.#probe = undefined;
  }

  close(): void {
    this.ending.abort();
  }
}

export const linkLost = () =>
  new BerthError('conflict', 'The connection to the sandbox ended before this finished.', {
    fix: 'Try again.',
  });
