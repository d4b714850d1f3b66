import type { z } from 'zod';
import { titleFrom } from '../common/clip.ts';
import { BerthError, type Problem, problemOf } from '../common/errors.ts';
import { randomId } from '../common/hash.ts';
import { logged } from '../common/log.ts';
import { Queue } from '../common/queue.ts';
import type { EndItem } from '../model/chat.ts';
import { MAX_QUEUED } from '../model/chatLimits.ts';
import type { Message, sendSchema } from '../model/message.ts';
import { notReady } from '../model/sandboxState.ts';
import type { Pages } from '../preview/pages.ts';
import type { Snapshots } from '../snapshots/snapshots.ts';
import { isOpen } from './transcript.ts';
import type { TurnNeeds } from './turn.ts';
import { chooseAgentAndModel, runTurn } from './turn.ts';
import { withLater } from './turnRecords.ts';

const MAX_NAME_CHARS = 48;
const CLOSED: Problem = {
  code: 'failed',
  message: 'Berth closed during this turn.',
  fix: 'Retry lets it carry on.',
};

interface Needs extends TurnNeeds {
  pages: Pages;
  snapshots: Snapshots;
}

/** Runs each session's turns, one at a time, and all sessions side by side. */
export class Turns {
  readonly #running = new Map<string, { stop: AbortController; ended: Promise<void> }>();
  /** Turns, undoing and late records each need the workspace to themselves. */
  readonly #workspace = new Queue();
  /** By session: how many jobs are under way that no turn may begin during. */
  readonly #reserved = new Map<string, number>();
  #closing = false;

  constructor(private readonly needs: Needs) {
    const { sessions, records, events } = needs;
    for (const { id } of sessions.all()) this.#recover(id);
    events.on('guestStarted', (id) => {
      this.#workspace.run(() => records.finishLate(id), id).catch(logged(`Recording ${id}`));
    });
    events.on('sandboxRemoved', (id) => this.#running.get(id)?.stop.abort());
    events.on('sessionChanged', (id) => {
      if (!sessions.has(id)) return void needs.snapshots.sweep();
      if (sessions.get(id).deleting) this.#running.get(id)?.stop.abort();
    });
  }

  #recover(id: string): void {
    const { chat } = this.needs;
    const { running, queue, saved } = chat.state(id);
    if (running) {
      const [last] = chat.latest(id, 'end', 1);
      for (const card of chat.latest(id, 'tool', undefined, last?.seq))
        if (isOpen(card)) chat.put(id, { ...card, status: 'stopped' });
      const { before, delivered } = running;
      chat.add(id, {
        kind: 'end',
        outcome: 'failed',
        problem: CLOSED,
        delivered,
        ms: 0,
        before,
        after: null,
        files: 0,
        saved,
      });
    }
    if (running || queue.length > 0)
      chat.setState(id, {
        running: null,
        saved: undefined,
        queue: queue.map((each) => ({ ...each, held: true })),
      });
  }

  /** Starts a turn, or queues the message behind the one that runs. Gives the message's id. */
  async send(
    id: string,
    { text, references, attachments, options }: z.infer<typeof sendSchema>,
  ): Promise<string> {
    const { chat, sessions, pages } = this.needs;
    if (!text.trim() && references.length + attachments.length === 0)
      throw new BerthError('invalid', 'The message is empty.');
    chooseAgentAndModel(this.needs, id, options);
    const { state } = sessions.get(id);
    if (state.kind === 'awaiting-approval') throw notReady(state);
    const shown = pages.context(id);
    const message: Message = {
      messageId: randomId(8),
      text: text.trim(),
      references,
      attachments: await Promise.all(attachments.map((each) => this.needs.attachments.describe(id, each))),
      page: shown && { route: shown.route, ...shown.viewport },
      options,
    };
    const { queue } = chat.state(id);
    if (queue.length >= MAX_QUEUED)
      throw new BerthError('limit', `${MAX_QUEUED} messages are waiting already.`);
    chat.setState(id, { queue: [...queue, message] });
    const name = titleFrom(message.text, MAX_NAME_CHARS);
    if (name && sessions.get(id).nameIsGenerated) sessions.update(id, { name, nameIsGenerated: false });
    this.#next(id);
    return message.messageId;
  }

  /** Takes a message out of the queue. */
  withdraw(id: string, messageId: string): void {
    const { chat } = this.needs;
    chat.setState(id, { queue: chat.state(id).queue.filter((each) => each.messageId !== messageId) });
  }

  /** Lets a held message go. */
  release(id: string, messageId: string): void {
    const { chat } = this.needs;
    chat.setState(id, {
      queue: chat
        .state(id)
        .queue.map((each) => (each.messageId === messageId ? { ...each, held: false } : each)),
    });
    this.#next(id);
  }

  /** Carries on with the last turn, which failed or was stopped. */
  retry(id: string): void {
    const { chat } = this.needs;
    const [[end], [message]] = [chat.latest(id, 'end', 1), chat.latest(id, 'user', 1)];
    if (this.#running.has(id) || this.#reserved.has(id) || !message || !end || end.outcome === 'done')
      throw new BerthError('conflict', 'There is no turn to retry.');
    // `berth send --yes` spoke for its own run only.
    const options = { ...message.options, yes: false };
    chooseAgentAndModel(this.needs, id, options);
    this.#start(id, { ...message, options }, true);
  }

  /** Resolves when the turn has ended. */
  async stop(id: string): Promise<void> {
    const running = this.#running.get(id);
    running?.stop.abort();
    await running?.ended;
  }

  /** Runs a job that needs the workspace and the chat to itself. A message that is sent meanwhile waits. */
  async runBetweenTurns<T>(id: string, job: () => Promise<T>): Promise<T> {
    if (this.#running.has(id))
      throw new BerthError('conflict', 'The agent is still working.', { fix: 'Stop it first.' });
    this.#reserved.set(id, (this.#reserved.get(id) ?? 0) + 1);
    try {
      return await this.#workspace.run(job, id);
    } finally {
      const left = (this.#reserved.get(id) ?? 1) - 1;
      if (left > 0) this.#reserved.set(id, left);
      else this.#reserved.delete(id);
      this.#next(id);
    }
  }

  /** Runs a job that changes files between turns, and ends the agent's process first. */
  changeFiles<T>(id: string, change: () => Promise<T>): Promise<T> {
    return this.runBetweenTurns(id, () => {
      // An agent in the sandbox remembers files as it left them; the next one is told of the change.
      this.needs.agents.dismiss(id);
      return change();
    });
  }

  activity() {
    const { chat, sessions, permissions } = this.needs;
    return sessions.all().map(({ id, name, helperOf }) => {
      const [end] = chat.latest(id, 'end', 1);
      const state = permissions.isAsking(id) ? 'asking' : this.#running.has(id) ? 'working' : 'idle';
      return {
        id,
        name,
        helper: Boolean(helperOf),
        state,
        last: end ? { seq: end.seq, outcome: end.outcome } : null,
      } as const;
    });
  }

  #next(id: string): void {
    if (this.#running.has(id) || this.#reserved.has(id) || this.#closing) return;
    const { chat } = this.needs;
    const message = chat.state(id).queue.find(({ held }) => !held);
    if (!message) return;
    chat.add(id, { kind: 'user', ...message });
    this.withdraw(id, message.messageId);
    this.#start(id, message);
  }

  #start(id: string, message: Message, retried = false): void {
    const { chat, sessions, records, events } = this.needs;
    const stop = new AbortController();
    const [before] = chat.latest(id, 'end', 1);
    const delivered = Boolean(retried && before?.delivered);
    chat.setState(id, { running: { startedAt: Date.now(), before: null, delivered } });
    const run = async () => {
      const end = await runTurn(this.needs, id, message, stop.signal, retried).catch(
        (error): EndItem => ({
          kind: 'end',
          outcome: 'failed',
          problem: problemOf(error),
          delivered,
          ms: 0,
          before: null,
          after: null,
          files: 0,
        }),
      );
      this.#running.delete(id);
      if (!sessions.has(id) || sessions.get(id).deleting) return;
      // A retry and the try before it can be one change.
      const saved = withLater(
        retried && end.before === before?.before ? before.saved : undefined,
        chat.state(id).saved,
      );
      chat.add(id, Object.keys(saved).length > 0 ? { ...end, saved } : end);
      // What was queued may count on this turn's work, so after a stop or a failure it waits for the user.
      const hold = end.outcome !== 'done';
      const queue = chat.state(id).queue.map((each) => (hold || retried ? { ...each, held: hold } : each));
      chat.setState(id, { running: null, saved: undefined, queue });
      records.prune(id);
      events.emit('turnRecorded', id);
      this.#next(id);
    };
    this.#running.set(id, { stop, ended: this.#workspace.run(run, id).catch(logged(`A turn of ${id}`)) });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#closing = true;
    const running = [...this.#running.values()];
    for (const { stop } of running) stop.abort(new BerthError(CLOSED.code, CLOSED.message, CLOSED));
    await Promise.all(running.map(({ ended }) => ended));
  }
}
