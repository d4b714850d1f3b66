import http2 from 'node:http2';
import type { Duplex } from 'node:stream';
import { exitProcess } from '../common/garbage.ts';
import { JOB_VARIABLE, LINK_WINDOW_BYTES, STREAM_WINDOW_BYTES } from '../protocol/layout.ts';
import { reachHost } from './host.ts';
import { endJobs } from './jobs.ts';
import { takeConnection } from './listen.ts';
import { serveOperation } from './serve.ts';
import { dial, tunnel } from './tunnel.ts';

/** Once the host is gone, operations get this long to clean up: half a save is removed, commands are ended. */
const CLEAN_UP_MS = 1500;

process.title = 'berth-guest';

// What an earlier guest ran lost its pipes with it, and may hold ports that services need.
endJobs((job) => job !== process.env[JOB_VARIABLE] && !job.startsWith('terminal-'));

function serve(host: Duplex): void {
  const session = http2.performServerHandshake(host, {
    settings: { initialWindowSize: STREAM_WINDOW_BYTES },
    maxSessionMemory: LINK_WINDOW_BYTES / 1024 / 1024,
    // Aborted page loads reset streams in bursts, and the only client is the host.
    streamResetBurst: 1_000_000,
    streamResetRate: 1_000_000,
  });
  session.setLocalWindowSize(LINK_WINDOW_BYTES);
  session.on('error', () => {});
  session.on('close', () => setTimeout(() => exitProcess(0), CLEAN_UP_MS));
  session.on('stream', (stream, headers) => {
    // A reset stream is the host's way to cancel; 'close' follows.
    stream.on('error', () => {});
    const [, name = '', number, key] = (headers[':path'] ?? '').split('/');
    const incoming = stream as http2.ServerHttp2Stream;
    if (name === 'connect') void dial(Number(number)).then((app) => tunnel(incoming, app, key));
    else if (name === 'accept') void tunnel(incoming, takeConnection(Number(number)), key);
    else void serveOperation(incoming, name);
  });
}

void reachHost().then(serve);
