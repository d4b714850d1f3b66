import type { Chat } from '../chat/chat.ts';
import type { Events } from '../model/events.ts';
import type { Listening } from '../preview/listening.ts';
import type { Ports } from '../preview/ports.ts';
import type { SessionStore } from '../store/sessions.ts';

interface Needs {
  chat: Chat;
  events: Events;
  sessions: SessionStore;
  listening: Listening;
  ports: Ports;
}

/** Puts a "Preview ready" card in the chat the first time that each of a session's pages can be reached. */
export function announcePreviews({ chat, events, sessions, listening, ports }: Needs): void {
  function look(id: string): void {
    if (!sessions.has(id) || listening.of(id).length === 0) return;
    const services = Object.values(sessions.get(id).settings.services);
    const backends = services.some(({ frontend }) => frontend)
      ? services.filter(({ frontend }) => !frontend)
      : [];
    const told = [...chat.latest(id, 'preview'), ...backends].map(({ port }) => port);
    for (const { port, kind } of ports.exposed(id)) {
      if (kind === 'http' && !told.includes(port) && listening.of(id).some((each) => each.port === port))
        chat.add(id, { kind: 'preview', port });
    }
  }
  // A port that listens already becomes reachable when it is exposed.
  for (const name of ['listenersChanged', 'exposedPortsChanged', 'sessionChanged'] as const)
    events.on(name, look);
}
