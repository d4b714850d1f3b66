import type { Chat } from '../agent/chat.ts';
import type { Row } from '../agent/items.ts';
import { KEPT_TURNS, treesOfTurn } from '../agent/records.ts';
import { BerthError } from '../common/errors.ts';
import { randomId } from '../common/hash.ts';
import type { Foundation } from '../foundation.ts';
import { WORKSPACE } from '../guest/layout.ts';
import type { CheckpointStore } from '../store/checkpoints.ts';
import type { Resource } from '../store/claims.ts';
import { contentTrees, resourcesOf, type Stored, treesOf } from './checkpoint.ts';
import { expired } from './retention.ts';
import { KEPT_AS } from './scopes.ts';
import type { Snapshots } from './snapshots.ts';

/** Freeing space walks the whole store, so it waits until about this much can be had. */
const SWEEP_AT_BYTES = 256 * 1024 * 1024;

interface Parts extends Pick<Foundation, 'sessions' | 'claims' | 'changes'> {
  store: CheckpointStore;
  snapshots: Snapshots;
  chat: Chat;
}

export type Draft = Pick<Stored, 'label' | 'reason' | 'recording' | 'bytes'> & { seq?: number };

/** Each session's checkpoints, and its hold on the trees, images and volumes that they need. */
export class Ledger {
  #unswept = 0;

  constructor(private readonly parts: Parts) {}

  of(id: string): Stored[] {
    return this.parts.store.of(id);
  }

  get(id: string, checkpointId: string): Stored {
    const found = this.of(id).find((each) => each.id === checkpointId);
    if (found) return found;
    throw new BerthError('not-found', `This session has no checkpoint "${checkpointId}".`, {
      fix: `\`berth checkpoint ${id} --list\` lists those that are kept.`,
    });
  }

  add(id: string, { seq, ...draft }: Draft): Stored {
    const { store, chat, snapshots, claims, changes } = this.parts;
    const checkpoint: Stored = {
      ...draft,
      id: randomId(),
      createdAt: Date.now(),
      seq: seq ?? chat.lastSeq(id),
      tree: draft.recording.tree,
      undone: chat.latest(id, 'end', KEPT_TURNS).flatMap((end) => (end.undone ? end.seq : [])),
    };
    store.together(() => {
      snapshots.keep(id, KEPT_AS, treesOf(draft.recording));
      claims.claim(id, resourcesOf(draft.recording));
      store.put(id, checkpoint);
    });
    changes.announce('checkpoints.list', id);
    return checkpoint;
  }

  resources(id: string): Resource[] {
    const { restoring } = this.parts.sessions.get(id);
    return [...this.of(id).map(({ recording }) => recording), ...(restoring ? [restoring.to] : [])].flatMap(
      resourcesOf,
    );
  }

  /** The chat as it was at a checkpoint. */
  async rowsAt(id: string, { chat: copy, seq, undone }: Stored): Promise<Row[]> {
    const { chat, snapshots } = this.parts;
    const rows: Row[] = copy ? JSON.parse(await snapshots.readText(copy.tree)) : chat.all(id);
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

  async copyChat(id: string): Promise<NonNullable<Stored['chat']>> {
    const rows = this.parts.chat.all(id);
    const tree = await this.parts.snapshots.takeText(id, KEPT_AS, JSON.stringify(rows));
    return { tree, turnTrees: this.#turnTrees(rows) };
  }

  /** Gives a session another chat. `copy` is the one that it had, which its checkpoints go on needing. */
  replaceChat(id: string, rows: Row[], copy?: Stored['chat']): void {
    const { store, chat, snapshots } = this.parts;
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
    return row.kind === 'end' && !treesOfTurn(row).every((tree) => this.parts.snapshots.has(tree))
      ? { ...row, before: null, after: null, saved: undefined }
      : row;
  }

  #turnTrees(rows: Row[]): string[] {
    return rows
      .filter((row) => row.kind === 'end')
      .slice(-KEPT_TURNS)
      .flatMap(treesOfTurn)
      .filter((tree) => this.parts.snapshots.has(tree));
  }

  /** Applies the retention rule. Gives the images and volumes that nobody needs any more. */
  prune(id: string): Resource[] {
    const { claims, sessions } = this.parts;
    const gone = expired(this.of(id));
    this.#drop(id, gone);
    if (gone.length === 0) return [];
    const needed = [...this.resources(id), ...(sessions.get(id).environment?.resources ?? [])];
    const freed = new Set(gone.flatMap(({ recording }) => resourcesOf(recording)).map(({ name }) => name));
    return claims.release(id, [...needed, ...claims.all().filter(({ name }) => !freed.has(name))]);
  }

  clear(id: string): void {
    this.#drop(id, this.of(id));
    void this.parts.snapshots.sweep();
  }

  #drop(id: string, gone: Stored[]): void {
    const { store, snapshots, sessions, changes } = this.parts;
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
    if (gone.length > 0) changes.announce('checkpoints.list', id);
    for (const { bytes } of gone) this.#unswept += bytes;
    if (this.#unswept < SWEEP_AT_BYTES) return;
    this.#unswept = 0;
    void snapshots.sweep();
  }
}
