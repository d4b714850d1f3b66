import { type Ref, useEffect, useEffectEvent, useImperativeHandle, useRef, useState } from 'react';
import type { Emulation, PaneRules } from '../../src-preload/bridge.ts';
import { type FromPage, fromPage, type ToPage } from '../../src-preload/page/protocol.ts';
import { desktop } from '../api/launch.ts';

export interface FrameHandle {
  send(message: ToPage): void;
  load(url: string): void;
  focus(): void;
  hasFocus(): boolean;
  /** In the desktop app only. A PNG, in base64. */
  capture?(): Promise<string | undefined>;
  openDevTools?(): void;
}

export interface FrameProps {
  ref?: Ref<FrameHandle>;
  title: string;
  slug: string;
  /** Where it starts. Later values are ignored, so that nothing reloads it but `load` or a new `key`. */
  url: string;
  rules: PaneRules;
  /** The desktop app alone can do this. */
  emulation?: Emulation;
  /** Checked in shape, but the page's own words. `origin` is one of the session's. */
  onMessage(message: FromPage, origin: string): void;
  /** A document has loaded, with Berth's script in it or not. */
  onLoad?(): void;
}

function deliver({ rules, onMessage }: FrameProps, origin: string, data: unknown): void {
  if (!Object.values(rules.origins).includes(origin)) return;
  const { data: message } = fromPage.safeParse(data);
  if (message) onMessage(message, origin);
}

/** Not the right to navigate the workbench. The page's origin is never the workbench's. */
const SANDBOX = [
  'scripts',
  'same-origin',
  'forms',
  'modals',
  'downloads',
  'pointer-lock',
  'popups',
  'popups-to-escape-sandbox',
].map((right) => `allow-${right}`);

function Iframe(props: FrameProps) {
  const element = useRef<HTMLIFrameElement>(null);
  const [src] = useState(props.url);
  const heardFrom = useRef(new URL(src).origin);
  const receive = useEffectEvent((origin: string, data: unknown) => deliver(props, origin, data));
  useImperativeHandle(props.ref, () => ({
    send: (message) => element.current?.contentWindow?.postMessage(message, heardFrom.current),
    load: (url) => element.current?.setAttribute('src', url),
    focus: () => element.current?.focus(),
    // A click or key in a frame activates its ancestors too, and script cannot.
    hasFocus: () =>
      document.activeElement === element.current && navigator.userActivation?.isActive !== false,
  }));
  useEffect(() => {
    const listening = new AbortController();
    const onMessage = ({ source, origin, data }: MessageEvent) => {
      if (!source || source !== element.current?.contentWindow || origin === 'null') return;
      heardFrom.current = origin;
      receive(origin, data);
    };
    // The workbench's own policy stops a redirect that leads out of the session.
    const onViolation = ({ effectiveDirective, blockedURI }: SecurityPolicyViolationEvent) => {
      if (effectiveDirective === 'frame-src')
        receive(heardFrom.current, { type: 'outside', address: blockedURI });
    };
    addEventListener('message', onMessage, listening);
    document.addEventListener('securitypolicyviolation', onViolation, listening);
    return () => listening.abort();
  }, []);
  return (
    <iframe
      ref={element}
      className="preview-frame"
      title={props.title}
      src={src}
      onLoad={props.onLoad}
      sandbox={SANDBOX.join(' ')}
      allow="clipboard-write *; fullscreen *; autoplay *"
    />
  );
}

/** A minimised window draws nothing. The page's text is given without a picture then. */
const CAPTURE_TIMEOUT_MS = 8000;

interface WebviewElement extends HTMLElement {
  send(channel: string, message: unknown): Promise<void>;
  loadURL(url: string): Promise<void>;
  getWebContentsId(): number;
  openDevTools(): void;
}

function Webview(props: FrameProps) {
  const { slug, rules, emulation } = props;
  const element = useRef<WebviewElement>(null);
  const [src] = useState(props.url);
  const [ruled, setRuled] = useState(false);
  /** The id of its contents, once it is attached. Until then its methods throw. */
  const [pane, setPane] = useState<number>();
  const attached = useRef<WebviewElement>(null);
  const loaded = useEffectEvent(() => props.onLoad?.());
  const receive = useEffectEvent((origin: string, data: unknown) => deliver(props, origin, data));
  useImperativeHandle(props.ref, () => ({
    send: (message) => void attached.current?.send('page', message).catch(() => {}),
    // It rejects when the page redirects or another load follows.
    load: (url) => void attached.current?.loadURL(url).catch(() => {}),
    focus: () => element.current?.focus(),
    hasFocus: () => document.activeElement === element.current,
    async capture() {
      if (pane === undefined) return undefined;
      element.current?.toggleAttribute('data-capturing', true);
      const drawn = new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
      const late = new Promise<undefined>((resolve) => setTimeout(resolve, CAPTURE_TIMEOUT_MS));
      return Promise.race([drawn.then(() => desktop?.capture(pane)), late]).finally(() =>
        element.current?.removeAttribute('data-capturing'),
      );
    },
    openDevTools: () => attached.current?.openDevTools(),
  }));
  useEffect(() => {
    void desktop?.setPaneRules(slug, rules).then(() => setRuled(true));
  }, [slug, rules]);
  useEffect(() => {
    if (pane !== undefined && emulation) desktop?.emulate(pane, emulation).catch(() => {});
  }, [pane, emulation]);
  useEffect(() => {
    const view = element.current;
    if (!ruled || !view) return;
    const listening = new AbortController();
    const attach = () => {
      attached.current = view;
      setPane(view.getWebContentsId());
    };
    const onMessage = (event: Event) => {
      attach();
      const [origin, data] = (event as Event & { args: [string, unknown] }).args;
      receive(origin, data);
    };
    view.addEventListener('dom-ready', attach, listening);
    view.addEventListener('did-finish-load', () => loaded(), listening);
    view.addEventListener('ipc-message', onMessage, listening);
    const stop = desktop?.onPaneBlocked((from, address) => {
      if (from === slug) receive(new URL(src).origin, { type: 'outside', address });
    });
    return () => {
      listening.abort();
      stop?.();
    };
  }, [ruled, slug, src]);
  if (!ruled) return null;
  return (
    <webview
      ref={element}
      className="preview-frame"
      title={props.title}
      src={src}
      partition={`persist:preview-${slug}`}
      // React writes no attribute that it does not know for `true`.
      allowpopups={'' as unknown as boolean}
    />
  );
}

/** A session's page, with a typed channel to Berth's script in it. Moving it in the DOM reloads it. */
export const Frame = desktop ? Webview : Iframe;
