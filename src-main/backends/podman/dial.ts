import { once } from 'node:events';
import type { Duplex } from 'node:stream';
import { addAbortSignal } from 'node:stream';
import { randomId } from '../../common/hash.ts';
import { JOB_VARIABLE, SOCKET_KEY_VARIABLE } from '../../protocol/layout.ts';
import type { Dial } from '../../sandbox/link.ts';
import { carrierOver } from './carrier.ts';
import type { Podman } from './engine/engine.ts';
import { execStream } from './engine/exec.ts';
import type { GuestSocket } from './guestSocket.ts';
import { GUEST_COMMAND } from './runtime.ts';

/** Starts a container's guest with an exec. The stream goes through `socket` where the guest can reach that. */
export const dialContainer =
  (podman: Podman, container: string, socket?: GuestSocket): Dial =>
  async (ending, onStderr) => {
    const { signal } = ending;
    const carry = (stream: Duplex) =>
      addAbortSignal(signal, carrierOver(stream, onStderr))
        .on('error', () => {})
        .on('close', () => ending.abort());
    using waiting = new DisposableStack();
    const expected = waiting.use(socket?.expect(signal));
    const env = [
      'NODE_OPTIONS=',
      'LD_PRELOAD=',
      'OPENSSL_CONF=/dev/null',
      `${JOB_VARIABLE}=guest-${randomId()}`,
      `${SOCKET_KEY_VARIABLE}=${expected?.key ?? ''}`,
    ];
    const exec = carry(await execStream(podman, container, GUEST_COMMAND, env));
    async function firstToSpeak(stillWaiting: Disposable): Promise<Duplex> {
      using _ = stillWaiting;
      const direct = await Promise.race([
        once(exec, 'readable', { signal }).then(() => null),
        ...(expected ? [expected.socket] : []),
      ]);
      if (!direct) return exec;
      exec.once('readable', () => ending.abort());
      return carry(direct);
    }
    return { stream: firstToSpeak(waiting.move()), direct: socket };
  };
