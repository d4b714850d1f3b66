import type { RequestPermissionRequest, RequestPermissionResponse } from '@agentclientprotocol/sdk';
import type { Chat } from '../chat/chat.ts';
import { clip } from '../common/clip.ts';
import { BerthError } from '../common/errors.ts';
import type { ChatState, RowOf } from '../model/chat.ts';
import type { Events } from '../model/events.ts';
import { networkPolicy } from '../model/networkPolicy.ts';
import type { Session } from '../model/session.ts';
import type { SessionStore } from '../store/sessions.ts';

export const ANSWERS = ['once', 'session', 'deny'] as const;
export type Answer = (typeof ANSWERS)[number];

const MAX_INPUT_CHARS = 140_000;

/** In a private clone with no network, nothing that the agent does can reach anything of the user's. */
export function isAllowed(session: Session, allowed: ChatState['allowed'], action: string): boolean {
  const network = networkPolicy(session).mode;
  if (session.workspace.kind === 'clone' && network !== 'online') return true;
  return allowed?.network === network && allowed.actions.includes(action);
}

interface Needs {
  chat: Chat;
  sessions: SessionStore;
  events: Events;
}

/** Answers agents' requests for permission: by the session's rule, or else by asking the user. */
export class Permissions {
  readonly #open = new Map<string, Map<number, (answer: Answer | null) => void>>();

  constructor(private readonly needs: Needs) {}

  isAsking(id: string): boolean {
    return Boolean(this.#open.get(id)?.size);
  }

  async decide(
    id: string,
    card: RowOf<'tool'>,
    { options, toolCall }: RequestPermissionRequest,
    { yes, signal }: { yes?: boolean; signal: AbortSignal },
  ): Promise<RequestPermissionResponse> {
    const { chat, sessions } = this.needs;
    const granted = yes || isAllowed(sessions.get(id), chat.state(id).allowed, card.action);
    const answer = signal.aborted
      ? null
      : granted
        ? 'once'
        : await this.#ask(id, card, toolCall.rawInput, signal);
    // Berth keeps "for this session" itself, so that it can be taken back.
    const kinds = answer === 'deny' ? ['reject_once', 'reject_always'] : ['allow_once', 'allow_always'];
    const [option] = answer ? kinds.flatMap((kind) => options.filter((each) => each.kind === kind)) : [];
    return {
      outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' },
    };
  }

  async #ask(
    id: string,
    card: RowOf<'tool'>,
    rawInput: unknown,
    signal: AbortSignal,
  ): Promise<Answer | null> {
    const { chat, sessions, events } = this.needs;
    const open = this.#open.get(id) ?? new Map();
    if (open.has(card.seq)) return null;
    const { promise, resolve } = Promise.withResolvers<Answer | null>();
    const giveUp = () => resolve(null);
    signal.addEventListener('abort', giveUp);
    this.#open.set(id, open.set(card.seq, resolve));
    const { command } = (rawInput ?? {}) as { command?: unknown };
    const input = typeof command === 'string' ? command : JSON.stringify(rawInput ?? undefined, null, 2);
    card.input = input && input !== card.title ? clip(input, MAX_INPUT_CHARS) : undefined;
    chat.put(id, Object.assign(card, { status: 'asking' }));
    events.emit('agentActivityChanged');

    const answer = await promise;
    signal.removeEventListener('abort', giveUp);
    open.delete(card.seq);
    if (open.size === 0) this.#open.delete(id);
    events.emit('agentActivityChanged');
    if (!answer) return null;
    chat.put(id, Object.assign(card, { status: answer === 'deny' ? 'denied' : 'running' }));
    if (answer === 'session') {
      const [{ allowed }, network] = [chat.state(id), networkPolicy(sessions.get(id)).mode];
      const actions = [...(allowed?.network === network ? allowed.actions : []), card.action];
      chat.setState(id, { allowed: { network, actions } });
    }
    return answer;
  }

  answer(id: string, seq: number, answer: Answer): void {
    const resolve = this.#open.get(id)?.get(seq);
    if (!resolve) throw new BerthError('conflict', 'The agent no longer waits for that answer.');
    resolve(answer);
  }
}
