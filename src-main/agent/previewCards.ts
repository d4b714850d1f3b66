import type { Parts } from './parts.ts';

/** Puts a "Preview ready" card in the chat the first time that each of a session's pages can be reached. */
export function announcePreviews({ chat, changes, sessions, listening, ports }: Parts): void {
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
  listening.on('changed', look);
  // A port that listens already becomes reachable when it is exposed.
  changes.on('change', ({ topic, sessionId }) => topic === 'sessions' && sessionId && look(sessionId));
}
