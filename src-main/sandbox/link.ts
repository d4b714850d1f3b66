import { addAbortListener, once, setMaxListeners } from 'node:events';
import http2 from 'node:http2';
import type net from 'node:net';
import type { Duplex } from 'node:stream';
import { BerthError } from '../common/errors.ts';
import { OutputTail } from '../common/outputTail.ts';
import { LINK_WINDOW_BYTES, STREAM_WINDOW_BYTES, TUNNEL } from '../protocol/layout.ts';

const START_TIMEOUT_MS = 30_000;
/** A guest that leaves a ping unanswered for this long is taken to hang. */
const PING_TIMEOUT_MS = 10_000;

/** A faster route than the held stream, on which a guest can bring single connections. */
export interface DirectSockets {
  /** Waits for one connection that begins with the key, until disposed. */
  expect(lost: AbortSignal): { key: string; socket: Promise<net.Socket | null> } & Disposable;
}

/**
 * Starts a guest. `stream` resolves once that has spoken. Whichever side ends the link aborts `ending`, and
 * `onStderr` gets what the guest says of a failure.
 */
export type Dial = (
  ending: AbortController,
  onStderr: (chunk: Buffer) => void,
) => Promise<{ stream: Promise<Duplex>; direct?: DirectSockets }>;

const KEPT_ERROR_CHARS = 2000;

/** The one held stream to a machine's guest, on which every request is a stream of its own. */
export class Link {
  #probe: NodeJS.Timeout | undefined;

  private constructor(
    private readonly session: http2.ClientHttp2Session,
    private readonly ending: AbortController,
    private readonly direct?: DirectSockets,
  ) {
    for (const event of ['error', 'close', 'goaway']) session.on(event, () => ending.abort());
    addAbortListener(this.lost, () => {
      this.forgetProbe();
      session.destroy();
    });
  }

  static async open(dial: Dial): Promise<Link> {
    const ending = new AbortController();
    const { signal } = ending;
    setMaxListeners(0, signal);
    const said = new OutputTail(KEPT_ERROR_CHARS);
    const { stream, direct } = await dial(ending, (chunk) => said.add(chunk));
    using _ = setTimeout(() => ending.abort(), START_TIMEOUT_MS);
    try {
      const connection = await stream;
      const session = http2.connect('http://guest', {
        createConnection: () => connection,
        settings: { enablePush: false, initialWindowSize: STREAM_WINDOW_BYTES },
        maxSessionMemory: LINK_WINDOW_BYTES / 1024 / 1024,
      });
      const link = new Link(session, ending, direct);
      await once(session, 'remoteSettings', { signal });
      session.setLocalWindowSize(LINK_WINDOW_BYTES);
      return link;
    } catch {
      ending.abort();
      throw new BerthError('failed', "Berth's helper did not start in the sandbox.", {
        detail: said.text.trim(),
      });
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
  connect(port: number): Promise<Duplex | null> {
    return this.#tunnel(`/connect/${port}`);
  }

  /** A connection that a listener of the guest's has announced, or `null` if it has ended meanwhile. */
  accept(connection: number): Promise<Duplex | null> {
    return this.#tunnel(`/accept/${connection}`);
  }

  async #tunnel(path: string): Promise<Duplex | null> {
    using expected = this.direct?.expect(this.lost);
    const stream = this.request(`${path}/${expected?.key ?? ''}`);
    const status = await new Promise((resolve, reject) => {
      stream.once('response', (headers) => resolve(headers[':status']));
      stream.once('close', () => reject(linkLost()));
    });
    if (status === TUNNEL.onStream) return stream;
    stream.close(http2.constants.NGHTTP2_CANCEL);
    stream.destroy();
    return status === TUNNEL.throughSocket && expected ? await expected.socket : null;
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
