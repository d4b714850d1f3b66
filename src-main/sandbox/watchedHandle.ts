import { z } from 'zod';
import type { Command } from '../guest/run.ts';
import { networkSniffer } from '../offline/symptoms.ts';
import type { Session } from '../sessions/session.ts';
import { type Access, Handle, type RunOptions } from './handle.ts';
import { MEMORY_FIX, memoryMessage, type Troubles } from './troubles.ts';

/** What a shell reports for a process that got SIGKILL. */
const KILLED = 137;

/** A handle that names the cause when a command fails for lack of network or memory. */
export class WatchedHandle extends Handle {
  constructor(
    access: Access,
    private readonly session: () => Session,
    private readonly troubles: Troubles,
  ) {
    super(access);
  }

  override async run(command: Command, options: RunOptions): Promise<number> {
    const { troubles } = this;
    const service = command.env?.BERTH_SERVICE;
    const sniff = networkSniffer();
    const killsBefore = troubles.memoryKills;
    let unreachable = false;
    const code = await super.run(command, {
      ...options,
      onOutput(chunk, stream) {
        if (troubles.cutOff && sniff(chunk.toString('latin1', Math.max(0, chunk.length - 8192)))) {
          unreachable = true;
          // A dev server lives on after a failed request.
          if (service) troubles.noNetwork(service, true);
        }
        return options.onOutput(chunk, stream);
      },
    });
    const say = (text: string) => options.onOutput(Buffer.from(`berth: ${text}\n`), 'stderr');
    const { id, environment } = this.session();
    if (code !== 0 && unreachable && troubles.cutOff) {
      if (!service) troubles.noNetwork('command');
      await say(`This session is offline. The user can connect it for 10 minutes: berth online ${id}`);
    }
    if (code === KILLED) {
      const asked = await this.call('memory.kills', null, z.int(), { background: true }).catch(() => null);
      if (asked && asked.result > killsBefore) {
        troubles.countMemoryKills(asked.result);
        await say(`${memoryMessage('The command', environment?.limits.memoryBytes)} ${MEMORY_FIX}`);
      }
    }
    return code;
  }

  /** Also notices kills in terminals, and of a command's children. Ends with the guest. */
  async watchMemory(signal: AbortSignal): Promise<void> {
    try {
      for await (const kills of this.messages('memory.watch', null, z.int(), { background: true, signal }))
        this.troubles.countMemoryKills(kills);
    } catch {
      // The next guest starts a new watch.
    }
  }
}
