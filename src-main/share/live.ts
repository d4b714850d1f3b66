import { randomUUID } from 'node:crypto';
import type { WebSocket } from 'ws';
import { noteViewerInput, watchAsViewer } from '../awake/viewer.ts';
import { steadyNow } from '../common/clock.ts';
import { problemOf } from '../common/errors.ts';
import type { Session } from '../model/session.ts';
import type { ShareLink } from '../model/shareLink.ts';
import { type ShareNeeds, sharedPorts } from './visit.ts';

export type Phase = 'starting' | 'running' | 'paused' | 'busy' | 'failed' | 'not-started' | 'finished';

/** All that a visitor's page is told. It names no path, branch or error. */
export interface VisitorView {
  name: string;
  phase: Phase;
  frontends: { name: string; port: number; up: boolean }[];
  artifacts: { id: string; title: string; kind: string }[];
  /** Milliseconds left while "Still there?" counts down. */
  askingForMs: number | null;
}

export type VisitorMessage = 'wake' | 'shown' | 'hidden' | 'input';

function phaseOf({ status, state }: Session, waking: 'waking' | 'refused' | null): Phase {
  if (status !== 'active') return status === 'todo' ? 'not-started' : 'finished';
  if (state.kind === 'ready') return 'running';
  if (state.kind === 'preparing' || waking === 'waking') return 'starting';
  if (state.kind === 'paused' || state.kind === 'stopped') return waking === 'refused' ? 'busy' : 'paused';
  return state.kind === 'failed' ? 'failed' : 'not-started';
}

/** Keeps one visitor's page up to date, and makes that visitor a viewer of the sandbox. */
export function serveVisitor(needs: ShareNeeds, link: ShareLink, socket: WebSocket): void {
  const { sessions, sandboxes, listening, artifacts, events, appSettings } = needs;
  const id = link.sessionId;
  const sandbox = sandboxes.of(id);
  let viewing: { viewer: string; stop: AbortController } | undefined;
  let waking: 'waking' | 'refused' | null = null;
  let endsAt: number | null = null;
  let sent = '';

  function tell() {
    if (!sessions.has(id)) return;
    const session = sessions.get(id);
    const up = listening.of(id).map(({ port }) => port);
    const view: VisitorView = {
      name: session.name,
      phase: phaseOf(session, waking),
      frontends: sharedPorts(needs, link).flatMap(({ name, port, frontend }) =>
        frontend ? { name, port, up: up.includes(port) } : [],
      ),
      artifacts: artifacts.list(id).map(({ id, title, kind }) => ({ id, title, kind })),
      askingForMs: endsAt && !session.pinned ? endsAt - steadyNow() : null,
    };
    if (JSON.stringify(view) !== sent) socket.send((sent = JSON.stringify(view)));
  }

  async function wake() {
    const { status, state } = sessions.get(id);
    // Anything else would run setup, which only the owner may set off.
    if (waking === 'waking' || status !== 'active' || (state.kind !== 'paused' && state.kind !== 'stopped'))
      return;
    waking = 'waking';
    tell();
    waking = await sandbox.start().then(
      () => null,
      (error) => (problemOf(error).code === 'sandbox-limit' ? 'refused' : null),
    );
    tell();
  }

  async function view() {
    if (viewing) return;
    viewing = { viewer: randomUUID(), stop: new AbortController() };
    for await (endsAt of watchAsViewer(sandbox.holds, appSettings, viewing.viewer, viewing.stop.signal))
      tell();
  }

  function leave(type: 'turned-away' | 'closed') {
    if (viewing) sandbox.holds.note({ type, viewer: viewing.viewer });
    viewing?.stop.abort();
    [viewing, endsAt] = [undefined, null];
  }

  const following = new DisposableStack();
  for (const name of [
    'sessionChanged',
    'listenersChanged',
    'exposedPortsChanged',
    'artifactPublished',
  ] as const)
    following.use(events.subscribe(name, (changed) => changed === id && tell()));
  socket.on('error', () => socket.terminate());
  socket.on('close', () => {
    following.dispose();
    leave('closed');
  });
  socket.on('message', async (data) => {
    const message = String(data) as VisitorMessage;
    if (message === 'hidden') leave('turned-away');
    if (message === 'shown') void view();
    if (message === 'input' && viewing) noteViewerInput(sandbox.holds, viewing.viewer);
    if (message === 'wake') await wake();
    tell();
  });
}
