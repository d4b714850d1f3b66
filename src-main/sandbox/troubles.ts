import { networkPolicy } from '../model/networkPolicy.ts';
import type { Session } from '../model/session.ts';

export const TROUBLE_KINDS = ['network', 'memory', 'companion', 'migrate', 'disk', 'data'] as const;

/** Something that went wrong in a sandbox that goes on running. */
export interface Trouble {
  kind: (typeof TROUBLE_KINDS)[number];
  /** `terminal`, `command`, or the log that tells more. */
  source: string;
  message: string;
  /** It is a service, which can be started again. */
  service?: boolean;
}

const MACHINE_MEMORY: Partial<Record<NodeJS.Platform, string>> = {
  darwin: ' The Podman machine must have that much too: `podman machine set --memory`.',
  win32:
    ' WSL must have that much too: set `memory` in .wslconfig in your home folder, then run `wsl --shutdown`.',
};

export const memoryFix = (platform: NodeJS.Platform): string =>
  `Raise "memory" in the session's settings.${MACHINE_MEMORY[platform] ?? ''}`;

export const MEMORY_FIX = memoryFix(process.platform);

export function memoryMessage(who: string, limitBytes: number | null | undefined): string {
  const limit = limitBytes ? ` The limit is ${Number((limitBytes / 2 ** 30).toFixed(2))} GB.` : '';
  return `${who} ran out of memory and was killed.${limit}`;
}

/** One sandbox's troubles, which last until they are dismissed or its container starts again. */
export class Troubles {
  #all: Trouble[] = [];
  #memoryKills = 0;
  readonly #listeners = new Set<(trouble: Trouble) => void>();

  constructor(
    private readonly session: () => Session,
    private readonly changed: () => void,
  ) {}

  get all(): Trouble[] {
    return this.#all;
  }

  raise(trouble: Trouble): void {
    if (this.#all.some(({ kind, source }) => kind === trouble.kind && source === trouble.source)) return;
    this.#all = [...this.#all, trouble];
    this.changed();
    for (const listener of this.#listeners) listener(trouble);
  }

  /** Tells of each new trouble until disposed. */
  follow(listener: (trouble: Trouble) => void): Disposable {
    this.#listeners.add(listener);
    return { [Symbol.dispose]: () => void this.#listeners.delete(listener) };
  }

  clear(kind?: Trouble['kind']): void {
    if (!kind) this.#memoryKills = 0;
    const left = this.#all.filter((each) => kind && each.kind !== kind);
    if (left.length === this.#all.length) return;
    this.#all = left;
    this.changed();
  }

  /** Going online would help. */
  get isOffline(): boolean {
    return networkPolicy(this.session()).mode === 'offline';
  }

  noNetwork(source: string, service = false): void {
    const who = service ? `The service ${source}` : 'A command';
    if (this.isOffline)
      this.raise({
        kind: 'network',
        source,
        service,
        message: `${who} needs the network, and this session is offline.`,
      });
  }

  /** Takes the container's count of kills. */
  countMemoryKills(kills: number): void {
    if (kills > this.#memoryKills) this.outOfMemory('A process in the sandbox');
    this.#memoryKills = kills;
  }

  get memoryKills(): number {
    return this.#memoryKills;
  }

  outOfMemory(who: string): void {
    const message = memoryMessage(who, this.session().environment?.limits.memoryBytes);
    this.raise({ kind: 'memory', source: 'command', message });
  }
}
