import type { StopReason } from '@agentclientprotocol/sdk';
import type { Attachments } from '../chat/attachments.ts';
import type { Chat } from '../chat/chat.ts';
import { BerthError, messageOf, type Problem, problemOf } from '../common/errors.ts';
import { logged } from '../common/log.ts';
import type { ChatState, EndItem } from '../model/chat.ts';
import type { Events } from '../model/events.ts';
import type { Message, TurnOptions } from '../model/message.ts';
import type { SandboxState } from '../model/sandboxState.ts';
import { notReady } from '../model/sandboxState.ts';
import type { Sandboxes } from '../sandbox/sandboxes.ts';
import type { SessionStore } from '../store/sessions.ts';
import type { Agents } from './agents.ts';
import type { Listener } from './connection.ts';
import { BUILT_IN } from './external/presets.ts';
import type { Models } from './models.ts';
import { noModel } from './models.ts';
import type { Permissions } from './permissions.ts';
import { historyAsPrompt, textForHistory, toBlocks } from './prompt.ts';
import { Transcript } from './transcript.ts';
import type { TurnRecords } from './turnRecords.ts';

export interface TurnNeeds {
  sessions: SessionStore;
  sandboxes: Sandboxes;
  events: Events;
  chat: Chat;
  attachments: Attachments;
  models: Models;
  agents: Agents;
  permissions: Permissions;
  records: TurnRecords;
}

const UNFINISHED: Partial<Record<StopReason, string>> = {
  max_tokens: 'The model ran out of room before it had finished.',
  max_turn_requests: 'The turn reached its limit of steps.',
  refusal: 'The model declined to go on.',
};

/** Who would answer a message with these options. Refuses if nobody can. */
export function chooseAgentAndModel(
  { chat, models }: { chat: Chat; models: Models },
  id: string,
  options: TurnOptions,
) {
  const { choice } = chat.state(id);
  const chosen = models.agents().find((each) => each.id === choice.agent)?.id;
  const agent = models.agent(options.agent ?? chosen);
  const model = models.model({ url: options.url, model: options.model ?? choice.model });
  if (!model && agent.needsModel) throw noModel();
  return { agent, model };
}

/** A turn cannot go on in a sandbox that was paused, stopped or rebuilt under it. */
function whenDown({ events, sessions }: TurnNeeds, id: string, end: (error: BerthError) => void): Disposable {
  const follow = (state: SandboxState) => {
    const fix = 'Retry starts it and carries on.';
    if (state.kind !== 'ready') end(new BerthError('conflict', notReady(state).message, { fix }));
  };
  const listeners = new DisposableStack();
  listeners.use(events.subscribe('sandboxStopping', (stopping, next) => stopping === id && follow(next)));
  listeners.use(
    events.subscribe(
      'sessionChanged',
      (changed) => changed === id && sessions.has(id) && follow(sessions.get(id).state),
    ),
  );
  return listeners;
}

function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    signal.addEventListener('abort', () => reject(signal.reason));
    work.then(resolve, reject);
    signal.throwIfAborted();
  });
}

/** One turn, from waking the sandbox to its end row. With `retry` it carries on from the last one. */
export async function runTurn(
  needs: TurnNeeds,
  id: string,
  message: Message,
  stop: AbortSignal,
  retry: boolean,
): Promise<EndItem> {
  const down = new AbortController();
  const signal = AbortSignal.any([stop, down.signal]);
  const { chat, records } = needs;
  const sandbox = needs.sandboxes.of(id);
  using _ = sandbox.holds.take('turn');
  const transcript = new Transcript(chat, id);
  const running: NonNullable<ChatState['running']> = {
    startedAt: Date.now(),
    before: null,
    delivered: retry && Boolean(chat.latest(id, 'end', 1)[0]?.delivered),
  };
  const note = (change: Partial<typeof running>) =>
    chat.setState(id, { running: Object.assign(running, change) });
  const unrecorded = (error: unknown) => {
    transcript.notice('This turn is not recorded, so it cannot be reviewed or undone.', messageOf(error));
    return null;
  };

  async function converse(): Promise<StopReason> {
    const { agent, model } = chooseAgentAndModel(needs, id, message.options);
    await untilAborted(sandbox.start(), signal);
    using _watch = whenDown(needs, id, (error) => down.abort(error));
    await records.finishLate(id).catch(logged(`Recording ${id}`));
    const [failed] = retry ? chat.latest(id, 'end', 1) : [];
    const filesOnly = async (error: unknown) => {
      signal.throwIfAborted();
      const tree = await records.take(id, sandbox.handle, signal);
      transcript.notice(
        'No checkpoint was taken, so only the files of this turn can be undone.',
        messageOf(error),
      );
      return tree;
    };
    const now = await records
      .checkpoint(id, retry, signal)
      .catch(filesOnly)
      .catch((error) => {
        signal.throwIfAborted();
        return unrecorded(error);
      });
    // A retry and the try before it are one change, unless somebody worked in between.
    note({ before: now && now === failed?.after && !failed.undone ? failed.before : now });

    // Another agent does not say reliably when it writes.
    await using _edits = records.followOutsideEdits(id, agent === BUILT_IN ? now : null);
    using turnConnection = await needs.agents.connect(id, agent, model, signal);
    const { connection } = turnConnection;
    const again = running.delivered;
    const blocks =
      again && agent === BUILT_IN
        ? []
        : await toBlocks(sandbox, needs.attachments, message, connection.takesImages);
    if (agent !== BUILT_IN) {
      if (!connection.used) blocks.unshift(...historyAsPrompt(chat.memories(id)));
      if (again)
        blocks.push({ type: 'text', text: '[The last try at this failed. Carry on from where it was.]' });
      else chat.remember(id, { role: 'user', text: textForHistory(message) });
    }
    const over = new AbortController();
    const asking = { yes: message.options.yes, signal: AbortSignal.any([signal, over.signal]) };
    const listener: Listener = {
      update: (update) => transcript.update(update),
      permit: (request) => needs.permissions.decide(id, transcript.tool(request.toolCall), request, asking),
    };
    signal.throwIfAborted();
    note({ delivered: true });
    try {
      return await connection.prompt(blocks, listener, signal);
    } finally {
      over.abort();
      if (agent !== BUILT_IN && transcript.said)
        chat.remember(id, { role: 'assistant', text: transcript.said });
    }
  }

  let problem: Problem | undefined;
  note({});
  try {
    const unfinished = UNFINISHED[await converse()];
    if (unfinished) throw new BerthError('failed', unfinished, { fix: 'Retry lets it carry on.' });
  } catch (error) {
    problem = problemOf(error);
  }
  if (signal.aborted) problem = signal.reason instanceof BerthError ? signal.reason.problem : undefined;
  const outcome = problem ? 'failed' : signal.aborted ? 'stopped' : 'done';
  transcript.close();

  const { before, delivered, startedAt } = running;
  const end: EndItem = {
    kind: 'end',
    outcome,
    problem,
    delivered,
    ms: Date.now() - startedAt,
    before,
    after: null,
    files: 0,
  };
  // The record of a sandbox that is being rebuilt is completed when it is back.
  if (!before || needs.sessions.get(id).deleting || sandbox.state.kind === 'preparing') return end;
  try {
    const after = await sandbox.runJob((handle) => records.take(id, handle));
    return { ...end, after, files: await records.count(before, after) };
  } catch (error) {
    return { ...end, before: unrecorded(error) };
  }
}
