import { addAbortListener, once } from 'node:events';
import { mkdir, rm } from 'node:fs/promises';
import net from 'node:net';
import path from 'node:path';
import { addAbortSignal } from 'node:stream';
import { randomId } from '../../common/hash.ts';
import { logged } from '../../common/log.ts';
import { GUEST_SOCKET, SOCKET_KEY_BYTES, STREAM_WINDOW_BYTES } from '../../protocol/layout.ts';
import type { DirectSockets } from '../../sandbox/link.ts';
import type { Home } from '../../store/home.ts';
import type { Podman } from './engine/engine.ts';
import type { Mount } from './engine/spec.ts';

const folderOf = (home: Home, sessionId: string) => path.join(home.runtime, `${home.id}-${sessionId}`);

/** A socket does not lead into another machine, and SELinux denies and reports each try to connect to one. */
const isPossible = ({ endpoint, facts }: Podman) => endpoint.cliOptions.length === 0 && !facts.relabel;

/** Read-only, or the sandbox could put a link in the socket's place and lead the host anywhere. */
export async function guestSocketMounts(podman: Podman, sessionId: string): Promise<Mount[]> {
  if (!isPossible(podman)) return [];
  const source = folderOf(podman.home, sessionId);
  await mkdir(source, { recursive: true, mode: 0o700 });
  return [{ kind: 'folder', source, target: path.posix.dirname(GUEST_SOCKET), readOnly: true }];
}

export const removeGuestSocket = (home: Home, sessionId: string): Promise<void> =>
  rm(folderOf(home, sessionId), { recursive: true, force: true });

/**
 * A Unix socket on which one sandbox's guest brings the held stream and connections to its ports, much faster than
 * through Podman. It serves nothing: a connection that the host is not waiting for is closed.
 */
export class GuestSocket implements DirectSockets {
  readonly #server = net.createServer({ allowHalfOpen: true, highWaterMark: STREAM_WINDOW_BYTES }, (socket) =>
    this.#admit(socket),
  );
  readonly #awaited = new Map<string, (socket: net.Socket) => void>();
  /** Those that have not given their key yet, oldest first. */
  readonly #unknown = new Set<net.Socket>();

  /** Where that fails, as with a path too long for a socket, the guest finds none and goes through Podman. */
  static async open(podman: Podman, sessionId: string): Promise<GuestSocket> {
    const socket = new GuestSocket();
    if (!isPossible(podman)) return socket;
    const file = path.join(folderOf(podman.home, sessionId), path.posix.basename(GUEST_SOCKET));
    await rm(file, { force: true });
    await once(socket.#server.listen(file), 'listening').catch(logged(`Listening on ${file}`));
    return socket;
  }

  get isOpen(): boolean {
    return this.#server.listening;
  }

  /** Waits for one connection that begins with the key, until disposed. `lost` ends it, since a guest that hangs closes nothing. */
  expect(lost: AbortSignal): { key: string; socket: Promise<net.Socket | null> } & Disposable {
    const key = randomId(SOCKET_KEY_BYTES / 2);
    const { promise: socket, resolve } = Promise.withResolvers<net.Socket | null>();
    const waiting = addAbortListener(lost, () => resolve(null));
    this.#awaited.set(key, (arrived) => resolve(addAbortSignal(lost, arrived)));
    return {
      key,
      socket,
      [Symbol.dispose]: () => {
        waiting[Symbol.dispose]();
        this.#awaited.delete(key);
      },
    };
  }

  #admit(socket: net.Socket): void {
    const identify = () => {
      const key = socket.read(SOCKET_KEY_BYTES)?.toString('latin1');
      if (key === undefined) return;
      this.#unknown.delete(socket.off('readable', identify));
      const deliver = this.#awaited.get(key);
      this.#awaited.delete(key);
      if (deliver) deliver(socket);
      else socket.destroy();
    };
    this.#unknown.add(socket.on('readable', identify).on('error', () => {}));
    for (const oldest of this.#unknown) {
      if (this.#unknown.size <= this.#awaited.size) break;
      this.#unknown.delete(oldest.destroy());
    }
  }

  close(): void {
    this.#server.close();
    for (const socket of this.#unknown) socket.destroy();
  }
}
