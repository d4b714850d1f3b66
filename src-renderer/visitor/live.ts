import { create } from 'zustand';
import type { VisitorMessage, VisitorView } from '../../src-main/share/live.ts';

export const BASE = '/__share/';
const RECONNECT_MS = 2000;
const REPORT_INPUT_MS = 5000;
const INPUT_EVENTS = ['pointermove', 'pointerdown', 'keydown', 'wheel', 'touchstart'];

export const useLive = create<{ view?: VisitorView; endsAt?: number; lost?: boolean }>(() => ({}));

let socket: WebSocket | undefined;
let viewing = true;
let reported = 0;

export const say = (message: VisitorMessage) => socket?.readyState === WebSocket.OPEN && socket.send(message);

const sayWhetherShown = () => say(viewing && !document.hidden ? 'shown' : 'hidden');

/** Reading an artifact neither wakes the sandbox nor holds it. */
export function setViewing(app: boolean): void {
  viewing = app;
  sayWhetherShown();
}

export function noteInput(): void {
  if (!useLive.getState().endsAt && Date.now() - reported < REPORT_INPUT_MS) return;
  reported = Date.now();
  say('input');
}

export function listenForInput(target: Window): void {
  for (const kind of INPUT_EVENTS) target.addEventListener(kind, noteInput, { capture: true, passive: true });
}

/** Only the visit itself wakes the sandbox, and no reconnect after it. */
export function connect(first = true): void {
  if (first) {
    listenForInput(window);
    document.addEventListener('visibilitychange', sayWhetherShown);
  }
  socket = new WebSocket(`${location.origin.replace(/^http/, 'ws')}${BASE}live`);
  socket.onopen = () => {
    if (first) say('wake');
    sayWhetherShown();
  };
  socket.onmessage = ({ data }) => {
    const view: VisitorView = JSON.parse(data);
    useLive.setState(
      { view, endsAt: view.askingForMs === null ? undefined : Date.now() + view.askingForMs },
      true,
    );
  };
  socket.onclose = () => {
    useLive.setState({ lost: true }, true);
    setTimeout(() => connect(false), RECONNECT_MS);
  };
}
