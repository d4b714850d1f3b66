import { useQuery } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import type { ChatState, ShownRow } from '../../src-main/model/chat.ts';
import { api, trpc } from '../api/client.ts';

/** While the user is at the end, older rows leave the page. Scrolling up fetches them again. */
const KEPT_ROWS = 240;

export interface ChatView extends Pick<ChatState, 'queue' | 'allowed' | 'choice'> {
  rows: ShownRow[];
  /** There are rows before these. */
  more: boolean;
  /** When the running turn began. */
  startedAt: number | null;
  /** The agent has the message. Until then the workspace is recorded and the agent started. */
  begun: boolean;
}

function merge(rows: ShownRow[], changed: ShownRow[]): ShownRow[] {
  const first = rows[0]?.seq ?? 0;
  const all = [...rows, ...changed.filter(({ seq }) => seq >= first)];
  return [...new Map(all.map((row) => [row.seq, row])).values()].sort((a, b) => a.seq - b.seq);
}

/** The end of a session's chat, kept current. `null` until it has come. */
export function useChat(id: string, atEnd: { current: boolean }) {
  const [chat, setChat] = useState<ChatView | null>(null);
  const [failure, setFailure] = useState<unknown>();
  useEffect(() => {
    const following = api.agent.follow.subscribe(
      { id },
      {
        onData: ({ rows, more, ...state }) =>
          setChat((before) => {
            if (more !== null || !before) return { ...state, rows, more: Boolean(more) };
            const all = merge(before.rows, rows);
            const kept = atEnd.current ? all.slice(-KEPT_ROWS) : all;
            return { ...state, rows: kept, more: before.more || kept.length < all.length };
          }),
        onError: setFailure,
      },
    );
    return () => following.unsubscribe();
  }, [id, atEnd]);

  async function loadOlder() {
    const before = chat?.rows[0]?.seq;
    const { rows, more } = await api.agent.history.query({ id, before });
    setChat((now) =>
      now && now.rows[0]?.seq === before ? { ...now, rows: [...rows, ...now.rows], more } : now,
    );
  }
  return { chat, failure, loadOlder };
}

export const useModels = () => useQuery(trpc.agent.models.settings.queryOptions()).data;

export type Models = NonNullable<ReturnType<typeof useModels>>;

/** Who answers in a session, and whether they have all that they need. */
export function answererOf(models: Models, choice: ChatState['choice']) {
  const find = (id?: string) => models.choices.find((each) => each.id === id);
  const agent = find(choice.agent) ?? find(models.agent) ?? models.choices[0];
  const model = models.url ? choice.model || models.model : '';
  return { agent, model, ready: Boolean(model) || !agent?.needsModel };
}
