import { posix } from 'node:path';
import type { Chat } from '../chat/chat.ts';
import type { Recorder } from '../checkpoints/recorder.ts';
import { workScope } from '../checkpoints/scopes.ts';
import { isCache, sourceFolders } from '../common/caches.ts';
import { headline } from '../common/clip.ts';
import { BerthError } from '../common/errors.ts';
import { toText } from '../common/fileNames.ts';
import { logged } from '../common/log.ts';
import { parentsOf } from '../common/paths.ts';
import { decodeText } from '../files/text.ts';
import type { RowOf } from '../model/chat.ts';
import { KEPT_TURNS, treesOfTurn } from '../model/chat.ts';
import type { Events } from '../model/events.ts';
import { WORKSPACE } from '../protocol/layout.ts';
import type { Entry, Scope } from '../protocol/snapshotTree.ts';
import type { Handle } from '../sandbox/handle.ts';
import type { Sandboxes } from '../sandbox/sandboxes.ts';
import { tryGitInside } from '../sandbox/workspaceGit.ts';
import type { Difference } from '../snapshots/difference.ts';
import type { Snapshots } from '../snapshots/snapshots.ts';
import type { SessionStore } from '../store/sessions.ts';

/** Freeing space walks the whole store, so it is done once in this many turns. */
const TURNS_PER_SWEEP = 25;
const MAX_LABEL_CHARS = 120;
const MAX_LISTED_FILES = 2000;
const MAX_SHOWN_BYTES = 2 * 1024 * 1024;

const leaf = (entry: Entry | null) => (entry?.kind === 'folder' ? null : entry);

const filesIn = (differences: Difference[]) =>
  differences
    .map(({ path, from, to }) => ({ path, from: leaf(from), to: leaf(to) }))
    .filter(({ from, to }) => from || to);

type Saved = Record<string, string>;

/** A later change to a folder replaces those in it. */
export const withLater = (earlier: Saved | undefined, later: Saved = {}): Saved => ({
  ...Object.fromEntries(
    Object.entries(earlier ?? {}).filter(
      ([path]) => !parentsOf(path).some((each) => Object.hasOwn(later, each)),
    ),
  ),
  ...later,
});

interface Needs {
  sessions: SessionStore;
  sandboxes: Sandboxes;
  events: Events;
  chat: Chat;
  snapshots: Snapshots;
  recorder: Recorder;
}

/** The workspace before and after each turn: what Last turn shows and Undo turn reverses. */
export class TurnRecords {
  #turns = 0;
  /** By session: the workspace as the agent's last tool left it. */
  readonly #leftByAgent = new Map<string, string>();

  constructor(private readonly needs: Needs) {}

  #scope(id: string): Scope {
    return workScope(this.needs.sessions.get(id));
  }

  /** Takes the checkpoint before a turn, and gives its workspace. A retry has no message of its own. */
  async checkpoint(id: string, retry: boolean, signal: AbortSignal): Promise<string> {
    const { chat, recorder, snapshots } = this.needs;
    const [message] = retry ? [] : chat.latest(id, 'user', 1);
    const label = headline(message?.text ?? '', MAX_LABEL_CHARS) || (retry ? 'Retry' : 'A message');
    const taken = await recorder.take(
      id,
      { label, reason: 'turn', seq: message && message.seq - 1 },
      { signal },
    );
    snapshots.keep(id, WORKSPACE, [taken.tree]);
    if (message) chat.put(id, { ...message, checkpoint: taken.id });
    return taken.tree;
  }

  take(id: string, handle: Handle, signal?: AbortSignal): Promise<string> {
    return this.needs.snapshots.take(id, handle, this.#scope(id), signal, {
      tally: this.needs.recorder.tally(id),
    });
  }

  async count(before: string, after: string): Promise<number> {
    return filesIn(await this.needs.snapshots.compare(before, after)).length;
  }

  /** Call it between turns. */
  prune(id: string): void {
    const { chat, snapshots } = this.needs;
    const trees = chat.latest(id, 'end', KEPT_TURNS).flatMap(treesOfTurn);
    snapshots.keepOnly(id, WORKSPACE, trees);
    if (++this.#turns % TURNS_PER_SWEEP === 0) void snapshots.sweep();
  }

  /** A turn's end row; the last turn's if none is named. */
  turn(id: string, seq?: number): RowOf<'end'> | undefined {
    const kept = this.needs.chat.latest(id, 'end', KEPT_TURNS);
    const found = seq === undefined ? kept[0] : kept.find((each) => each.seq === seq);
    if (!found && seq !== undefined)
      throw new BerthError('not-found', `Only the last ${KEPT_TURNS} turns are recorded.`);
    return found;
  }

  async describe(id: string, seq?: number) {
    const turn = this.turn(id, seq);
    if (!turn) return null;
    const { before, after, undone = null, late = false } = turn;
    const files = before && after ? filesIn(await this.needs.snapshots.compare(before, after)) : null;
    return {
      seq: turn.seq,
      recorded: files !== null,
      late,
      undone,
      saved: Object.keys(turn.saved ?? {}).sort(),
      rewindTo: (undone && turn.rewindTo) ?? null,
      total: files?.length ?? 0,
      files: (files ?? [])
        .slice(0, MAX_LISTED_FILES)
        .map(({ path, from, to }) => ({ path: toText(path), from, to })),
    };
  }

  /** Recorded contents as text, or `null` if they are binary or too large to show. */
  async text(hash: string): Promise<string | null> {
    const bytes = await this.needs.snapshots.read(hash);
    return bytes.length > MAX_SHOWN_BYTES ? null : (decodeText(bytes)?.text ?? null);
  }

  /** Completes the record of a turn that a crash or a rebuild cut short. */
  async finishLate(id: string): Promise<void> {
    const { chat, sandboxes, events } = this.needs;
    const turn = this.turn(id);
    if (!turn?.before || turn.after) return;
    const after = await this.take(id, sandboxes.of(id).handle);
    const files = await this.count(turn.before, after);
    chat.put(id, { ...turn, saved: this.turn(id)?.saved, after, late: true, files });
    events.emit('turnRecorded', id);
  }

  /** Runs a save of the user's. What is saved during a turn is no part of it, so Undo turn keeps it. */
  userSave<Result extends { path: string; bytes: Uint8Array }>(
    id: string,
    save: () => Promise<Result>,
  ): Promise<Result> {
    return this.#asUser(id, save, async ({ path, bytes }) =>
      this.#isRecorded(id, path) ? { [path]: await this.needs.snapshots.takeText(id, WORKSPACE, bytes) } : {},
    );
  }

  /** The same for a move or a deletion in the file tree, which changes these paths and all below them. */
  userChange<Result>(id: string, paths: string[], change: () => Promise<Result>): Promise<Result> {
    return this.#asUser(id, change, async () => {
      // Where the workspace cannot be recorded, the turn cannot be undone either.
      const tree = await this.take(id, this.needs.sandboxes.of(id).handle).catch(logged(`Recording ${id}`));
      const recorded = paths
        .map((path) => posix.join(path, '.'))
        .filter((path) => this.#isRecorded(id, path));
      return tree ? this.#entries(id, tree, recorded) : {};
    });
  }

  /**
   * In place, the user's own editor writes to the workspace too. Between this and its disposal, only what changes
   * while `agentWrites` runs is the turn's. `start` is the workspace now.
   */
  followOutsideEdits(id: string, start: string | null): AsyncDisposable {
    this.#leftByAgent.delete(id);
    if (start && this.needs.sessions.get(id).workspace.kind === 'in-place') this.#leftByAgent.set(id, start);
    return { [Symbol.asyncDispose]: () => this.#noteOutsideEdits(id) };
  }

  /** Runs a tool that may change files. */
  async agentWrites<Result>(id: string, run: () => Promise<Result>): Promise<Result> {
    if (!this.#leftByAgent.has(id)) return run();
    await this.#noteOutsideEdits(id);
    try {
      return await run();
    } finally {
      const tree = await this.#takeIfReady(id);
      if (tree) this.#leftByAgent.set(id, tree);
    }
  }

  async #takeIfReady(id: string) {
    const { sessions, sandboxes } = this.needs;
    if (!sessions.has(id) || sessions.get(id).state.kind !== 'ready') return null;
    return this.take(id, sandboxes.of(id).handle).catch(logged(`Recording ${id}`));
  }

  async #noteOutsideEdits(id: string): Promise<void> {
    const { snapshots } = this.needs;
    const left = this.#leftByAgent.get(id);
    this.#leftByAgent.delete(id);
    const now = left && (await this.#takeIfReady(id));
    if (!left || !now || now === left) return;
    const differences = await snapshots.compare(left, now);
    // Databases, logs and build output are written by the app.
    const databases = await snapshots.databases(left, now, differences);
    const inDatabase = new Set(databases.flatMap(({ members }) => members.map(({ path }) => path)));
    const changed = filesIn(differences).flatMap(({ path }) => (inDatabase.has(path) ? [] : toText(path)));
    const sources = await sourceFolders(changed, (args, body) =>
      tryGitInside(this.needs.sandboxes.of(id).handle, args, { body }),
    ).catch(() => undefined);
    const paths = changed.filter((path) => !isCache(path, sources));
    await this.#asUser(
      id,
      async () => {},
      () => this.#entries(id, now, paths),
    );
  }

  async #entries(id: string, tree: string, paths: string[]): Promise<Saved> {
    const entries: [string, string][] = [];
    for (const path of paths)
      entries.push([path, await this.needs.snapshots.takeEntry(id, WORKSPACE, tree, path)]);
    return Object.fromEntries(entries);
  }

  #isRecorded(id: string, path: string): boolean {
    const { skipNames, skipPaths } = this.#scope(id);
    return (
      !path.split('/').some((name) => skipNames.includes(name)) &&
      !skipPaths.some((each) => path.startsWith(`${each}/`))
    );
  }

  async #asUser<Result>(
    id: string,
    change: () => Promise<Result>,
    record: (result: Result) => Promise<Saved>,
  ): Promise<Result> {
    const { chat, events } = this.needs;
    // The record of a turn that was cut short is still open.
    const isOpen = (turn?: RowOf<'end'>) => Boolean(turn?.before && !turn.after);
    const inTurn = () => chat.state(id).running !== null || isOpen(this.turn(id));
    const [began, lastEnd] = [inTurn(), this.turn(id)?.seq];
    const result = await change();
    const saved = began || inTurn() ? await record(result) : {};
    if (Object.keys(saved).length === 0) return result;

    const [state, turn] = [chat.state(id), this.turn(id)];
    if (state.running) chat.setState(id, { saved: withLater(state.saved, saved) });
    if (turn && (!state.running || turn.seq !== lastEnd)) {
      chat.put(id, { ...turn, saved: withLater(turn.saved, saved) });
      events.emit('turnRecorded', id);
    }
    return result;
  }
}
