import { EventEmitter } from 'node:events';
import { SerializeAddon } from '@xterm/addon-serialize';
import { Unicode11Addon } from '@xterm/addon-unicode11';
import { Terminal as Mirror } from '@xterm/headless';
import type { Pty, TerminalSize } from '../sandbox/machine.ts';
import { shouldPause } from './flow.ts';

const SCROLLBACK_LINES = 5000;

/** A window's view of a terminal. */
export interface Viewer extends Disposable {
  /** The window has drawn this many more bytes. */
  acknowledge(bytes: number): void;
}

/** One PTY, with a screen of its own from which any window can be brought up to date. */
export class Terminal extends EventEmitter<{ changed: []; output: [text: string] }> {
  title = '';
  exitCode: number | null = null;

  readonly #pty: Pty;
  readonly #mirror: Mirror;
  readonly #serializer = new SerializeAddon();
  readonly #viewers = new Set<{ send(data: Buffer): void; backlog: number }>();
  readonly #mirrored: Buffer[] = [];
  #mirrorBacklog = 0;
  #paused = false;

  constructor(pty: Pty, size: TerminalSize) {
    super();
    this.#mirror = new Mirror({ ...size, scrollback: SCROLLBACK_LINES, allowProposedApi: true });
    this.#mirror.loadAddon(this.#serializer);
    this.#mirror.loadAddon(new Unicode11Addon());
    this.#mirror.unicode.activeVersion = '11';
    this.#mirror.onTitleChange((title) => {
      this.title = title.slice(0, 80);
      this.emit('changed');
    });
    // Programs ask a terminal questions. With no window to answer, the mirror does.
    this.#mirror.onData((reply) => this.#viewers.size === 0 && this.write(reply));

    this.#pty = pty;
    this.#pty.onData((text) => this.#show(text));
    this.#pty.onExit(({ exitCode, signal }) => {
      this.exitCode = signal ? 128 + signal : exitCode;
      this.emit('changed');
    });
  }

  #show(text: string): void {
    this.emit('output', text);
    const data = Buffer.from(text);
    this.#mirrorBacklog += data.length;
    // Viewers get output once the mirror has it, so a replay and what follows never overlap.
    this.#mirror.write(data, () => {
      // The mirror takes many small chunks at one go, and they travel on as one.
      if (this.#mirrored.push(data) === 1) queueMicrotask(() => this.#passOn());
    });
    this.#regulate();
  }

  #passOn(): void {
    const data = Buffer.concat(this.#mirrored.splice(0));
    this.#mirrorBacklog -= data.length;
    for (const viewer of this.#viewers) {
      viewer.backlog += data.length;
      viewer.send(data);
    }
    this.#regulate();
  }

  #regulate(): void {
    const pause = shouldPause(this.#paused, [
      this.#mirrorBacklog,
      ...[...this.#viewers].map(({ backlog }) => backlog),
    ]);
    if (pause !== this.#paused) this.#pty[pause ? 'pause' : 'resume']();
    this.#paused = pause;
  }

  get size(): TerminalSize {
    return { cols: this.#mirror.cols, rows: this.#mirror.rows };
  }

  /** Sends the screen as it is, then all further output. */
  watch(send: (data: Buffer) => void): Viewer {
    const screen = Buffer.from(this.#serializer.serialize());
    const viewer = { send, backlog: screen.length };
    this.#viewers.add(viewer);
    send(screen);
    return {
      acknowledge: (bytes) => {
        viewer.backlog = Math.max(0, viewer.backlog - bytes);
        this.#regulate();
      },
      [Symbol.dispose]: () => {
        this.#viewers.delete(viewer);
        this.#regulate();
      },
    };
  }

  write(data: string | Buffer): void {
    if (this.exitCode === null) this.#pty.write(data);
  }

  resize({ cols, rows }: TerminalSize): void {
    this.#mirror.resize(cols, rows);
    try {
      this.#pty.resize(cols, rows);
    } catch {
      // Its process has ended.
    }
  }

  [Symbol.dispose](): void {
    this.#viewers.clear();
    this.#pty.resume();
    if (this.exitCode === null) this.#pty.kill();
    this.#mirror.dispose();
  }
}
