import { BerthError, problemOf } from '../common/errors.ts';
import type { Session } from '../model/session.ts';
import type { Command } from '../protocol/operations/processes.ts';
import { type Access, Handle, type RunOptions } from './handle.ts';
import { networkSniffer } from './networkFailures.ts';
import { MEMORY_FIX, memoryMessage, type Troubles } from './troubles.ts';

/** What a shell reports for a process that got SIGKILL. */
const KILLED = 137;

/** A handle that names the cause when a command fails for lack of network, memory or disk space. */
export class WatchedHandle extends Handle {
  constructor(
    access: Access,
    private readonly session: () => Session,
    private readonly troubles: Troubles,
  ) {
    super({
      ...access,
      link: () =>
        access.link().catch((error) => {
          const asleep = ['paused', 'stopped'].includes(session().state.kind);
          const full = asleep && troubles.all.find(({ kind }) => kind === 'disk');
          throw full ? new BerthError('conflict', full.message, { fix: problemOf(error).fix }) : error;
        }),
    });
  }

  override async run(command: Command, options: RunOptions): Promise<number> {
    const { troubles } = this;
    const service = command.env?.BERTH_SERVICE;
    const sniff = networkSniffer();
    const killsBefore = troubles.memoryKills;
    let unreachable = false;
    const say = (text: string) => options.onOutput(Buffer.from(`berth: ${text}\n`), 'stderr');
    // The command is about to be frozen, which would otherwise look like a hang.
    using _ = troubles.follow(({ kind, message }) => {
      if (kind === 'disk') Promise.try(say, message).catch(() => {});
    });
    const code = await super.run(command, {
      ...options,
      onOutput(chunk, stream) {
        if (troubles.isOffline && sniff(chunk.toString('latin1', Math.max(0, chunk.length - 8192)))) {
          unreachable = true;
          // A dev server lives on after a failed request.
          if (service) troubles.noNetwork(service, true);
        }
        return options.onOutput(chunk, stream);
      },
    });
    const { id, environment } = this.session();
    if (code !== 0 && unreachable && troubles.isOffline) {
      if (!service) troubles.noNetwork('command');
      await say(`This session is offline. The user can connect it for 10 minutes: berth online ${id}`);
    }
    if (code === KILLED) {
      const asked = await this.call('memory.kills', null, { background: true }).catch(() => null);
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
      for await (const kills of this.messages('memory.watch', null, { background: true, signal }))
        this.troubles.countMemoryKills(kills);
    } catch {
      // The next guest starts a new watch.
    }
  }
}
