import { useEffect, useRef, useState } from 'react';
import type { PaneRules } from '../../src-preload/bridge.ts';
import type { FromPage, Note, Picked } from '../../src-preload/page/protocol.ts';
import { api, type Session } from '../api/client.ts';
import { recall, remember } from '../api/remembered.ts';
import { noteInput } from '../sandbox/input.ts';
import type { FrameHandle } from './Frame.tsx';
import { type Place, placeOf, withRecent } from './routes.ts';
import { pageShortcuts, runPageKeys } from './shortcuts.ts';

/** A page that has not taken up Refresh by then is stuck, and gets a new frame. */
const RELOAD_ANSWER_MS = 1500;
/** A document that has not said where it is by then is taken to have no script, until it does. */
const WHERE_ANSWER_MS = 500;

export interface Fault {
  message: string;
  route: string;
  clicks: string[];
  time: number;
}

interface PageState {
  /** Berth's script is there. It is not in an image or in JSON. */
  live: boolean;
  canGoBack: boolean;
  canGoForward: boolean;
  picking: boolean;
  picked: Picked[];
  fault: Fault | null;
  /** An address outside the session that the page wanted to go to. */
  outside: string | null;
}

const BLANK: PageState = {
  live: false,
  canGoBack: false,
  canGoForward: false,
  picking: false,
  picked: [],
  fault: null,
  outside: null,
};

const LABELS: Record<Note['kind'], string> = {
  log: '',
  warning: '[warning] ',
  error: '[error] ',
  thrown: '[error] ',
  request: '[error] ',
};

export const routesKey = (id: string, port: number) => `${id}/preview/routes/${port}`;
const lastRoute = (id: string, port: number) => recall<string[]>(routesKey(id, port), [])[0] ?? '/';

/** A lost connection is shown anyway. */
const ignore = () => {};

/** The page in the pane: where it is, what it reported, and what the toolbar can ask of it. */
export function usePage(session: Session, frontend: number | undefined, rules: PaneRules | undefined) {
  const { id } = session;
  const frame = useRef<FrameHandle>(null);
  const [state, setState] = useState(BLANK);
  const [loads, setLoads] = useState(0);
  const [moved, setMoved] = useState<(Place & { frontend: number }) | null>(null);
  const lastLive = useRef<Place>(null);
  const reloadTimer = useRef<number>(undefined);
  const silenceTimer = useRef<number>(undefined);
  const change = (more: Partial<PageState>) => setState((old) => ({ ...old, ...more }));
  const origins = rules?.origins ?? {};

  const start = frontend === undefined ? null : { port: frontend, route: lastRoute(id, frontend) };
  const place: Place | null = moved && moved.frontend === frontend && origins[moved.port] ? moved : start;
  const urlOf = (to: Place) => (origins[to.port] ? origins[to.port] + to.route : null);

  function arrive(at: Place) {
    if (frontend !== undefined) setMoved({ ...at, frontend });
    const recent = recall<string[]>(routesKey(id, at.port), []);
    if (recent[0] !== at.route) remember(routesKey(id, at.port), withRecent(recent, at.route));
  }

  function takeNotes({ notes, clicks }: FromPage & { type: 'notes' }) {
    const text = notes.map((note) => `${LABELS[note.kind]}${note.text}\n`).join('');
    api.preview.log.mutate({ id, text }).catch(ignore);
    const last =
      notes.findLast(({ kind }) => kind === 'thrown') ?? notes.findLast(({ kind }) => kind === 'request');
    // Every request fails while the sandbox is frozen, through no fault of the app's.
    if (last && session.state === 'ready')
      change({
        fault: { message: last.text, route: lastLive.current?.route ?? '/', clicks, time: Date.now() },
      });
  }

  async function answer({ type: _, key, ...findings }: FromPage & { type: 'findings' }) {
    const wanted = asked.current.get(key);
    if (!asked.current.delete(key)) return;
    const screenshot = wanted ? await frame.current?.capture?.().catch(ignore) : undefined;
    await api.preview.answer.mutate({
      id,
      key,
      findings: { ...findings, screenshot: screenshot || undefined },
    });
  }

  function onMessage(message: FromPage, origin: string) {
    switch (message.type) {
      case 'hello':
        setState({ ...BLANK, live: true });
        return frame.current?.send({ type: 'shortcuts', shortcuts: pageShortcuts() });
      case 'at': {
        const at = message.url.startsWith(`${origin}/`) ? placeOf(message.url, origins) : null;
        if (!at) return;
        clearTimeout(silenceTimer.current);
        lastLive.current = at;
        arrive(at);
        return change({ live: true, canGoBack: message.canGoBack, canGoForward: message.canGoForward });
      }
      case 'reloading':
        return clearTimeout(reloadTimer.current);
      case 'input':
        frame.current?.send({ type: 'shortcuts', shortcuts: pageShortcuts() });
        return noteInput();
      case 'keys':
        return frame.current?.hasFocus() && runPageKeys(message.press);
      case 'notes':
        return takeNotes(message);
      case 'outside':
        return /^https?:\/\//.test(message.address) && change({ outside: message.address });
      case 'picked':
        return setState((old) => (old.picking ? { ...old, picking: false, picked: message.chain } : old));
      case 'findings':
        return answer(message).catch(ignore);
    }
  }

  /** Open questions of the agent's, and whether each wants a screenshot. */
  const asked = useRef(new Map<string, boolean>());
  useEffect(() => {
    if (!state.live) return;
    const questions = api.preview.questions.subscribe(
      { id },
      {
        onData({ key, screenshot }) {
          asked.current.set(key, screenshot);
          frame.current?.send({ type: 'inspect', key });
        },
      },
    );
    return () => questions.unsubscribe();
  }, [id, state.live]);

  const renew = () => setLoads((count) => count + 1);
  function go(to: Place) {
    const url = urlOf(to);
    if (!url) return;
    arrive(to);
    frame.current?.load(url);
  }

  return {
    ...state,
    canGoBack: state.live ? state.canGoBack : lastLive.current !== null,
    canGoForward: state.live && state.canGoForward,
    place,
    url: place && urlOf(place),
    frame,
    frameKey: `${frontend} ${loads}`,
    onMessage,
    onLoad() {
      clearTimeout(silenceTimer.current);
      silenceTimer.current = window.setTimeout(change, WHERE_ANSWER_MS, {
        live: false,
        picking: false,
        picked: [],
      });
      frame.current?.send({ type: 'where' });
    },
    change,
    go,
    /** The frame is gone, and all that its page reported with it. */
    forget() {
      lastLive.current = null;
      for (const timer of [silenceTimer, reloadTimer]) clearTimeout(timer.current);
      setState(BLANK);
    },
    /** Shows a frontend at its own last route, wherever a redirect has led. */
    restart() {
      setMoved(null);
      renew();
    },
    back: () =>
      state.live ? frame.current?.send({ type: 'back' }) : lastLive.current && go(lastLive.current),
    forward: () => frame.current?.send({ type: 'forward' }),
    refresh() {
      if (!state.live) return renew();
      clearTimeout(reloadTimer.current);
      reloadTimer.current = window.setTimeout(renew, RELOAD_ANSWER_MS);
      frame.current?.send({ type: 'reload' });
    },
    pick(on: boolean) {
      change({ picking: on, picked: [] });
      frame.current?.send({ type: 'pick', on });
      if (on) frame.current?.focus();
    },
  };
}

export type Page = ReturnType<typeof usePage>;
