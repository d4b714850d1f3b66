import type { z } from 'zod';
import { BerthError, type Problem, problemOf } from '../common/errors.ts';
import { randomId } from '../common/hash.ts';
import { logged } from '../common/log.ts';
import { Queue } from '../common/queue.ts';
import { notReady } from '../sandbox/state.ts';
import { headline } from './clip.ts';
import type { EndItem, Message, sendSchema } from './items.ts';
import { MAX_QUEUED } from './limits.ts';
import { withLater } from './records.ts';
import { isOpen } from './transcript.ts';
import { answerer, type Crew, runTurn } from './turn.ts';
import { redoTurn, undoTurn } from './undo.ts';

const MAX_NAME_CHARS = 48;
const CLOSED: Problem = {
  code: 'failed',
  message: 'Berth closed during this turn.',
  fix: 'Retry lets it carry on.',
};

/** Runs each session's turns, one at a time, and all sessions side by side. */
export class Turns {
  readonly #running = new Map<string, { stop: AbortController; ended: Promise<void> }>();
  /** Turns, undoing and late records each need the workspace to themselves. */
  readonly #workspace = new Queue();
  /** By session: how many jobs are under way that no turn may begin during. */
  readonly #reserved = new Map<string, number>();
  #closing = false;

  constructor(private readonly crew: Crew) {
    const { sessions, sandboxes, records, changes } = crew;
    for (const { id } of sessions.all()) this.#recover(id);
    sandboxes.on('linked', (id) => {
      this.#workspace.run(() => records.finishLate(id), id).catch(logged(`Recording ${id}`));
    });
    sandboxes.on('removed', (id) => this.#running.get(id)?.stop.abort());
    changes.on('change', ({ topic, sessionId: id }) => {
      if (topic !== 'sessions' || !id) return;
      if (!sessions.has(id)) return void crew.snapshots.sweep();
      if (sessions.get(id).deleting) this.#running.get(id)?.stop.abort();
    });
  }

  #recover(id: string): void {
    const { chat } = this.crew;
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
    const { chat, sessions, pages } = this.crew;
    if (!text.trim() && references.length + attachments.length === 0)
      throw new BerthError('invalid', 'The message is empty.');
    answerer(this.crew, id, options);
    const { state } = sessions.get(id);
    if (state.kind === 'awaiting-approval') throw notReady(state);
    const shown = pages.context(id);
    const message: Message = {
      messageId: randomId(8),
      text: text.trim(),
      references,
      attachments: await Promise.all(attachments.map((each) => this.crew.attachments.describe(id, each))),
      page: shown && { route: shown.route, ...shown.viewport },
      options,
    };
    const { queue } = chat.state(id);
    if (queue.length >= MAX_QUEUED)
      throw new BerthError('limit', `${MAX_QUEUED} messages are waiting already.`);
    chat.setState(id, { queue: [...queue, message] });
    const name = headline(message.text.replace(/[^\P{Cc}\n]|\p{Bidi_Control}/gu, ' '), MAX_NAME_CHARS);
    if (name && sessions.get(id).nameIsGenerated) sessions.update(id, { name, nameIsGenerated: false });
    this.#next(id);
    return message.messageId;
  }

  /** Takes a message out of the queue. */
  withdraw(id: string, messageId: string): void {
    const { chat } = this.crew;
    chat.setState(id, { queue: chat.state(id).queue.filter((each) => each.messageId !== messageId) });
  }

  /** Lets a held message go. */
  release(id: string, messageId: string): void {
    const { chat } = this.crew;
    chat.setState(id, {
      queue: chat
        .state(id)
        .queue.map((each) => (each.messageId === messageId ? { ...each, held: false } : each)),
    });
    this.#next(id);
  }

  /** Carries on with the last turn, which failed or was stopped. */
  retry(id: string): void {
    const { chat } = this.crew;
    const [[end], [message]] = [chat.latest(id, 'end', 1), chat.latest(id, 'user', 1)];
    if (this.#running.has(id) || this.#reserved.has(id) || !message || !end || end.outcome === 'done')
      throw new BerthError('conflict', 'There is no turn to retry.');
    // `berth send --yes` spoke for its own run only.
    const options = { ...message.options, yes: false };
    answerer(this.crew, id, options);
    this.#start(id, { ...message, options }, true);
  }

  /** Resolves when the turn has ended. */
  async stop(id: string): Promise<void> {
    const running = this.#running.get(id);
    running?.stop.abort();
    await running?.ended;
  }

  /** Runs a job that needs the workspace and the chat to itself. A message that is sent meanwhile waits. */
  async between<T>(id: string, job: () => Promise<T>): Promise<T> {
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

  undo(id: string, seq?: number) {
    return this.#changeFiles(id, () => undoTurn(this.crew, id, seq));
  }

  redo(id: string, seq?: number) {
    return this.#changeFiles(id, () => redoTurn(this.crew, id, seq));
  }

  #changeFiles<T>(id: string, change: () => Promise<T>): Promise<T> {
    return this.between(id, () => {
      // An agent in the sandbox remembers files as it left them; the next one is told of the change.
      this.crew.agents.dismiss(id);
      return change();
    });
  }

  activity() {
    const { chat, sessions, permissions } = this.crew;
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
    const { chat } = this.crew;
    const message = chat.state(id).queue.find(({ held }) => !held);
    if (!message) return;
    chat.add(id, { kind: 'user', ...message });
    this.withdraw(id, message.messageId);
    this.#start(id, message);
  }

  #start(id: string, message: Message, retried = false): void {
    const { chat, sessions, records, changes } = this.crew;
    const stop = new AbortController();
    const [before] = chat.latest(id, 'end', 1);
    const delivered = Boolean(retried && before?.delivered);
    chat.setState(id, { running: { startedAt: Date.now(), before: null, delivered } });
    const run = async () => {
      const end = await runTurn(this.crew, id, message, stop.signal, retried).catch(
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
      changes.announce('agent.turn', id);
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
