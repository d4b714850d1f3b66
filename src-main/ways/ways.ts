import type { z } from 'zod';
import { BUILT_IN } from '../agent/external/presets.ts';
import type { Models } from '../agent/models.ts';
import { chooseAgentAndModel } from '../agent/turn.ts';
import type { TurnRecords } from '../agent/turnRecords.ts';
import type { Attachments } from '../chat/attachments.ts';
import type { Chat } from '../chat/chat.ts';
import type { Checkpoints } from '../checkpoints/checkpoints.ts';
import type { Consent } from '../checkpoints/inPlace.ts';
import { titleFrom } from '../common/clip.ts';
import { BerthError } from '../common/errors.ts';
import { logged } from '../common/log.ts';
import { Queue } from '../common/queue.ts';
import type { Deletion } from '../deletion/deletion.ts';
import {
  type Comparison,
  type ComparisonKind,
  isOver,
  newWay,
  type Way,
  type waysSchema,
} from '../model/comparison.ts';
import type { Events } from '../model/events.ts';
import { isUp } from '../model/sandboxState.ts';
import type { Pages } from '../preview/pages.ts';
import type { Sandboxes } from '../sandbox/sandboxes.ts';
import type { Snapshots } from '../snapshots/snapshots.ts';
import type { SessionStore } from '../store/sessions.ts';
import type { ComparisonStore } from '../store/ways.ts';
import { changedFiles } from './measure.ts';
import type { WayRunner } from './runner.ts';

const MAX_LISTED_FILES = 2000;
const MAX_NAME_CHARS = 40;

interface Needs {
  sessions: SessionStore;
  sandboxes: Sandboxes;
  events: Events;
  chat: Chat;
  attachments: Attachments;
  models: Models;
  pages: Pages;
  records: TurnRecords;
  snapshots: Snapshots;
  checkpoints: Checkpoints;
  deletion: Deletion;
}

/** What the user does with comparisons: begins them, keeps a way, clears them away. */
export class Ways {
  /** One such step at a time per session, so that a double click makes one set of forks. */
  readonly #steps = new Queue();
  readonly #pending = new Set<Promise<unknown>>();

  constructor(
    private readonly needs: Needs,
    private readonly store: ComparisonStore,
    private readonly runner: WayRunner,
  ) {
    const { sessions, events } = needs;
    const tidy = (id: string) =>
      this.#step(id, () => this.#tidy(id)).catch(logged(`Clearing the ways of ${id}`));
    events.on('sessionChanged', (id) => {
      if (sessions.has(id)) return;
      const owner = store.find(id)?.comparison.sessionId;
      if (owner || sessions.all().some(({ helperOf }) => helperOf === id)) void tidy(owner ?? id);
    });
    for (const { sessionId, kind } of store.all()) if (kind === 'before') store.remove(sessionId, kind);
    const owners = [
      ...sessions.all().flatMap(({ helperOf }) => helperOf ?? []),
      ...store.all().map((each) => each.sessionId),
    ];
    for (const id of new Set(owners)) void tidy(id);
  }

  #step<T>(id: string, step: () => Promise<T>): Promise<T> {
    const running = this.#steps.run(step, id).finally(() => this.#pending.delete(running));
    this.#pending.add(running);
    return running;
  }

  /** Makes a session's comparisons and its hidden forks agree: neither stays without the other. */
  async #tidy(id: string): Promise<void> {
    const { sessions } = this.needs;
    const comparisons = this.store.all().filter(({ sessionId }) => sessionId === id);
    // A record that cannot be read is not one that is gone.
    const involved = [id, ...comparisons.flatMap(({ ways }) => ways.map((way) => way.id))];
    if (sessions.unreadable().some((each) => involved.includes(each))) return;
    if (sessions.has(id) && this.store.unreadable.has(id)) return;
    for (const each of comparisons) {
      const ways = each.ways.filter((way) => sessions.has(id) && sessions.has(way.id));
      if (ways.length === 0) this.store.remove(id, each.kind);
      else if (ways.length < each.ways.length) this.store.put({ ...each, ways });
    }
    const strays = sessions.all().filter((each) => each.helperOf === id && !this.store.find(each.id));
    await Promise.all(
      strays.map((each) => {
        this.runner.forget(each.id);
        return this.needs.deletion.remove(each.id, true).catch(logged(`Removing the way ${each.id}`));
      }),
    );
  }

  get(id: string, kind: ComparisonKind) {
    const comparison = this.store.get(id, kind);
    if (!comparison) return null;
    const ways = comparison.ways.map(({ message: _, ...way }) => way);
    return { ...comparison, ways, check: this.needs.sessions.get(id).settings.check };
  }

  #way(id: string, wayId: string): Way {
    const found = this.store.find(wayId);
    if (found?.comparison.sessionId === id) return found.way;
    throw new BerthError('not-found', 'That way has been cleared away.');
  }

  #requireOwn(id: string): void {
    if (this.needs.sessions.get(id).helperOf)
      throw new BerthError('conflict', 'A way cannot have ways of its own.', { fix: 'Keep it first.' });
  }

  /** Forks that were made before a failure are strays, which the tidying removes. */
  #open(id: string, make: () => Promise<Comparison>): Promise<void> {
    return this.#step(id, async () => {
      try {
        this.store.put(await make());
      } finally {
        await this.#tidy(id);
      }
    });
  }

  async #fork(id: string, checkpoint: string, name: string): Promise<string> {
    const { checkpoints, pages } = this.needs;
    const fork = await checkpoints.fork(id, { checkpoint, name, start: false, hidden: true });
    const shown = pages.context(id);
    if (shown) pages.show(fork.id, shown);
    return fork.id;
  }

  /** Sends one message several ways. Resolves once they are queued. */
  start(id: string, { ways: wanted, ...message }: z.infer<typeof waysSchema>): Promise<void> {
    const { attachments, chat, checkpoints, sessions } = this.needs;
    return this.#open(id, async () => {
      this.#requireOwn(id);
      const text = message.text.trim();
      if (!text && message.references.length + message.attachments.length === 0)
        throw new BerthError('invalid', 'The message is empty.');
      if (this.store.get(id, 'ways'))
        throw new BerthError('conflict', 'This session has ways already.', {
          fix: 'Keep one, or discard them.',
        });
      if (chat.state(id).running)
        throw new BerthError('conflict', 'The agent is still working.', { fix: 'Wait for it, or stop it.' });
      const plans = wanted.map((options) => ({
        options,
        ...chooseAgentAndModel(this.needs, id, options),
      }));
      const files = await Promise.all(
        message.attachments.map(async (each) => ({
          ...(await attachments.describe(id, each)),
          bytes: await attachments.read(id, each),
        })),
      );

      const title = titleFrom(text, MAX_NAME_CHARS);
      const base = await checkpoints.take(id, title ? `Before the ways of “${title}”` : 'Before the ways');
      if (title && sessions.get(id).nameIsGenerated)
        sessions.update(id, { name: title, nameIsGenerated: false });
      const ways: Way[] = [];
      for (const { options, agent, model } of plans) {
        const name = `Way ${String.fromCharCode(65 + ways.length)}`;
        const wayId = await this.#fork(id, base.id, name);
        // So that a further message in its chat is answered by the same agent and model.
        chat.setState(wayId, {
          choice: { agent: agent.id, model: options.model ?? chat.state(id).choice.model },
        });
        const copies = await Promise.all(files.map(({ name, bytes }) => attachments.add(wayId, name, bytes)));
        const who = [agent !== BUILT_IN && agent.name, agent.needsModel && model?.model];
        ways.push(
          newWay(wayId, name, {
            answerer: who.filter(Boolean).join(' · '),
            instruction: options.instruction?.trim() ?? '',
            message: { ...message, attachments: copies.map((each) => each.id), options },
          }),
        );
      }
      return { sessionId: id, kind: 'ways', text, base, ways };
    });
  }

  /** Runs an earlier checkpoint beside the present, in place of any that runs there now. */
  showBefore(id: string, checkpoint: string): Promise<void> {
    return this.#open(id, async () => {
      this.#requireOwn(id);
      const shown = this.store.get(id, 'before');
      if (shown?.base.id === checkpoint) return shown;
      const base = this.needs.checkpoints.list(id).find((each) => each.id === checkpoint);
      if (!base) throw new BerthError('not-found', 'That checkpoint is no longer kept.');
      const way = newWay(await this.#fork(id, checkpoint, 'Before'), 'Before');
      return { sessionId: id, kind: 'before', text: '', base, ways: [way] };
    });
  }

  retry(id: string, wayId: string): void {
    const { phase } = this.#way(id, wayId);
    if (phase !== 'failed' && phase !== 'stopped')
      throw new BerthError('conflict', 'There is nothing to retry.');
    this.store.update(wayId, { phase: 'queued', problem: null });
  }

  stop(id: string, wayId: string): Promise<void> {
    return this.runner.stop(this.#way(id, wayId).id);
  }

  async checkAgain(id: string, wayId: string): Promise<void> {
    this.#way(id, wayId);
    await this.needs.sandboxes.of(wayId).start();
    if (this.#way(id, wayId).phase !== 'done') throw new BerthError('conflict', 'This way has not finished.');
    this.runner.measure(wayId);
  }

  /** For a window that shows them: wakes the ways that fell asleep, as far as the limit allows. */
  async wake(id: string, kind: ComparisonKind): Promise<void> {
    const { sandboxes, sessions } = this.needs;
    const ways = this.store.get(id, kind)?.ways ?? [];
    if (ways.some(({ phase }) => phase === 'queued')) return;
    // The paused ones first, or a stopped one would have them stopped to make room.
    for (const state of ['paused', 'stopped']) {
      const asleep = ways.filter((way) => sessions.has(way.id) && sessions.get(way.id).state.kind === state);
      await Promise.allSettled(asleep.map((way) => sandboxes.of(way.id).wake()));
    }
  }

  /** A side is `start`, the session itself for its present, or one of its ways. */
  async #treeOf(id: string, kind: ComparisonKind, side: string): Promise<string> {
    const { sandboxes, records } = this.needs;
    const comparison = this.store.get(id, kind);
    if (!comparison) throw new BerthError('not-found', 'There is nothing to compare any more.');
    if (side === 'start') return comparison.base.tree;
    if (side !== id) {
      const way = this.#way(id, side);
      if (kind === 'before' || way.message) return comparison.base.tree;
    }
    return sandboxes.of(side).runJob((handle) => records.take(side, handle));
  }

  /** What differs between two sides as they are now. */
  async diff(id: string, kind: ComparisonKind, from: string, to: string) {
    const [fromTree, toTree] = await Promise.all([this.#treeOf(id, kind, from), this.#treeOf(id, kind, to)]);
    const files = await changedFiles(this.needs.snapshots, fromTree, toTree);
    return { total: files.length, files: files.slice(0, MAX_LISTED_FILES) };
  }

  affected(id: string, wayId: string) {
    return this.needs.checkpoints.affectedByAdopting(id, this.#way(id, wayId).id);
  }

  /** Makes a way the session's state, and clears all ways away. If that fails, they all stay. */
  keep(id: string, wayId: string, consent: Consent) {
    return this.#step(id, async () => {
      const way = this.#way(id, wayId);
      if (way.phase === 'checking') await this.runner.stop(wayId);
      else if (!isOver(way) || way.message || !this.store.get(id, 'ways')?.ways.includes(way))
        throw new BerthError('conflict', `${way.name} has no finished work to keep.`, {
          fix: 'Wait for it, or stop it.',
        });
      await this.#yieldPlaces(id, wayId);
      const { notices } = await this.needs.checkpoints.adopt(id, wayId, consent);
      this.store.remove(id, 'ways');
      await this.#tidy(id);
      return { notices };
    });
  }

  /** Keep needs the session and the kept way running, and the other ways may have taken their places. */
  async #yieldPlaces(id: string, kept: string): Promise<void> {
    const { sandboxes, sessions } = this.needs;
    if ([id, kept].every((each) => isUp(sessions.get(each).state))) return;
    const ways = this.store.get(id, 'ways')?.ways.filter((way) => way.id !== kept) ?? [];
    for (const way of ways) if (way.phase === 'queued') await this.runner.stop(way.id);
    await Promise.all(ways.filter(isOver).map((way) => sandboxes.of(way.id).sleep(() => 'paused')));
  }

  discard(id: string, kind: ComparisonKind): Promise<void> {
    return this.#step(id, () => {
      this.store.remove(id, kind);
      return this.#tidy(id);
    });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.allSettled(this.#pending);
  }
}
