import type { Chat } from '../chat/chat.ts';
import { BerthError } from '../common/errors.ts';
import { randomId } from '../common/hash.ts';
import type { Row } from '../model/chat.ts';
import { KEPT_TURNS, treesOfTurn } from '../model/chat.ts';
import { contentTrees, type StoredCheckpoint, treesOf } from '../model/checkpoint.ts';
import type { Environment } from '../model/environment.ts';
import type { Events } from '../model/events.ts';
import { WORKSPACE } from '../protocol/layout.ts';
import type { Environments } from '../sandbox/backend.ts';
import type { Snapshots } from '../snapshots/snapshots.ts';
import type { CheckpointStore } from '../store/checkpoints.ts';
import { parseChatCopy } from '../store/formats.ts';
import type { SessionStore } from '../store/sessions.ts';
import { expired } from './retention.ts';
import { KEPT_AS } from './scopes.ts';

/** Freeing space walks the whole store, so it waits until about this much can be had. */
const SWEEP_AT_BYTES = 256 * 1024 * 1024;

interface Needs {
  sessions: SessionStore;
  events: Events;
  environments: Environments;
  store: CheckpointStore;
  snapshots: Snapshots;
  chat: Chat;
}

export type Draft = Pick<StoredCheckpoint, 'label' | 'reason' | 'recording' | 'bytes'> & { seq?: number };

/** Each session's checkpoints, and its hold on the trees and environments that they need. */
export class CheckpointHistory {
  #unswept = 0;

  constructor(private readonly needs: Needs) {}

  of(id: string): StoredCheckpoint[] {
    return this.needs.store.of(id);
  }

  get(id: string, checkpointId: string): StoredCheckpoint {
    const found = this.of(id).find((each) => each.id === checkpointId);
    if (found) return found;
    throw new BerthError('not-found', `This session has no checkpoint "${checkpointId}".`, {
      fix: `\`berth checkpoint ${id} --list\` lists those that are kept.`,
    });
  }

  add(id: string, { seq, ...draft }: Draft): StoredCheckpoint {
    const { store, chat, snapshots, environments, events } = this.needs;
    const checkpoint: StoredCheckpoint = {
      ...draft,
      id: randomId(),
      createdAt: Date.now(),
      seq: seq ?? chat.lastSeq(id),
      tree: draft.recording.tree,
      undone: chat.latest(id, 'end', KEPT_TURNS).flatMap((end) => (end.undone ? end.seq : [])),
    };
    store.transaction(() => {
      snapshots.keep(id, KEPT_AS, treesOf(draft.recording));
      environments.retain(id, draft.recording.environment);
      store.put(id, checkpoint);
    });
    events.emit('checkpointsChanged', id);
    return checkpoint;
  }

  /** Those of its checkpoints, and of the one that it is going back to. */
  environments(id: string): Environment[] {
    const { restoring } = this.needs.sessions.get(id);
    return [...this.of(id).map(({ recording }) => recording), ...(restoring ? [restoring.to] : [])].map(
      ({ environment }) => environment,
    );
  }

  /** The chat as it was at a checkpoint. */
  async rowsAt(id: string, { chat: copy, seq, undone }: StoredCheckpoint): Promise<Row[]> {
    const { chat, snapshots } = this.needs;
    const rows: Row[] = copy ? parseChatCopy(await snapshots.readText(copy.tree)) : chat.all(id);
    return rows
      .filter((row) => row.seq <= seq)
      .map((row) => {
        if (row.kind !== 'end') return row;
        // The turn may have been undone or redone since.
        return {
          ...row,
          undone: undone.includes(row.seq) ? (row.undone ?? { changed: [], unkept: [] }) : undefined,
        };
      });
  }

  async copyChat(id: string): Promise<NonNullable<StoredCheckpoint['chat']>> {
    const rows = this.needs.chat.all(id);
    const tree = await this.needs.snapshots.takeText(id, KEPT_AS, JSON.stringify(rows));
    return { tree, turnTrees: this.#turnTrees(rows) };
  }

  /** Gives a session another chat. `copy` is the one that it had, which its checkpoints go on needing. */
  replaceChat(id: string, rows: Row[], copy?: StoredCheckpoint['chat']): void {
    const { store, chat, snapshots } = this.needs;
    for (const each of this.of(id)) if (!each.chat) store.put(id, { ...each, chat: copy });
    snapshots.keep(id, KEPT_AS, copy?.turnTrees ?? []);
    snapshots.keep(id, WORKSPACE, this.#turnTrees(rows));
    chat.replace(
      id,
      rows.map((row) => this.#withoutLostRecord(row)),
    );
  }

  /** A turn whose record has expired can still be read, but no longer reviewed. */
  #withoutLostRecord(row: Row): Row {
    return row.kind === 'end' && !treesOfTurn(row).every((tree) => this.needs.snapshots.has(tree))
      ? { ...row, before: null, after: null, saved: undefined }
      : row;
  }

  #turnTrees(rows: Row[]): string[] {
    return rows
      .filter((row) => row.kind === 'end')
      .slice(-KEPT_TURNS)
      .flatMap(treesOfTurn)
      .filter((tree) => this.needs.snapshots.has(tree));
  }

  /** Drops the checkpoints that the retention rule no longer keeps, and what only they needed. */
  async prune(id: string): Promise<void> {
    const { environments, sessions } = this.needs;
    const gone = expired(this.of(id));
    this.#drop(id, gone);
    if (gone.length === 0) return;
    await environments.release(
      sessions.get(id),
      gone.map(({ recording }) => recording.environment),
      this.environments(id),
    );
  }

  clear(id: string): void {
    this.#drop(id, this.of(id));
    void this.needs.snapshots.sweep();
  }

  #drop(id: string, gone: StoredCheckpoint[]): void {
    const { store, snapshots, sessions, events } = this.needs;
    for (const each of gone) store.remove(id, each.id);
    const { restoring } = sessions.get(id);
    snapshots.keepOnly(id, KEPT_AS, [
      ...this.of(id).flatMap(({ recording, chat, replacedBy }) => [
        ...treesOf(recording),
        ...contentTrees([replacedBy, replacedBy?.base]),
        ...(chat ? [chat.tree, ...chat.turnTrees] : []),
      ]),
      ...(restoring ? [...treesOf(restoring.to), restoring.from ?? []].flat() : []),
    ]);
    if (gone.length > 0) events.emit('checkpointsChanged', id);
    for (const { bytes } of gone) this.#unswept += bytes;
    if (this.#unswept < SWEEP_AT_BYTES) return;
    this.#unswept = 0;
    void snapshots.sweep();
  }
}
