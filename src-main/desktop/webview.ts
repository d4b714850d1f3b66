import {
  type Event,
  type OnErrorOccurredListenerDetails,
  type Session,
  type WebContents,
  type WebPreferences,
  webContents,
} from 'electron';
import type { Emulation, PaneRules } from '../../src-preload/bridge.ts';
import { distFile } from '../common/installation.ts';
import { PANE_HEADER } from '../preview/requests.ts';
import { toPublic } from '../preview/site.ts';
import { keepStorageOf, storageOf } from './storage.ts';
import { isWebUrl, mayLoad, originOfUrl, partitionFor, previewSlug } from './urls.ts';

/** Electron has no pop-up blocker. */
const MAX_POPUPS = 3;

interface Pane {
  rules: PaneRules;
  blocked(address: string): void;
  popups: number;
}

/** By the storage partition, of which each session has one. */
const panes = new WeakMap<Session, Pane>();

export const isPreview = (contents: WebContents): boolean => panes.has(contents.session);

/** A webview may show only a session's preview, in that session's storage, with no power of its own. */
export function vetWebview(event: Event, preferences: WebPreferences, params: Record<string, string>): void {
  const slug = previewSlug(params.src ?? '');
  if (!slug || params.partition !== partitionFor(slug)) return event.preventDefault();
  watchRequests(storageOf(slug));
  Object.assign(preferences, {
    preload: distFile('pane.cjs'),
    contextIsolation: true,
    sandbox: true,
    webSecurity: true,
    nodeIntegration: false,
    nodeIntegrationInSubFrames: false,
    nodeIntegrationInWorker: false,
    allowRunningInsecureContent: false,
    experimentalFeatures: false,
    enableBlinkFeatures: '',
    webviewTag: false,
    spellcheck: false,
  } satisfies WebPreferences);
}

/** Pages that are about to be loaded again. */
const cutOff = new WeakSet<WebContents>();

/**
 * When the host gains or loses an address, as with each start of a rootful sandbox, Chromium fails all waiting requests,
 * those to loopback too. A page that was loading would stay blank. One that has loaded keeps its state.
 */
function reloadIfCutOff({
  error,
  method,
  resourceType,
  webContents: page,
}: OnErrorOccurredListenerDetails): void {
  const needed = method === 'GET' && ['mainFrame', 'script', 'stylesheet'].includes(resourceType);
  if (error !== 'net::ERR_NETWORK_CHANGED' || !needed || !page || page.isDestroyed()) return;
  if (!page.isLoading() || cutOff.has(page)) return;
  cutOff.add(page);
  page.once('did-stop-loading', () => {
    cutOff.delete(page);
    page.reload();
  });
}

/** Holds every request to the session's rules, those of navigations and workers included. */
function watchRequests(partition: Session): void {
  partition.webRequest.onBeforeRequest(({ url, resourceType }, answer) => {
    const pane = panes.get(partition);
    if (mayLoad(url, pane?.rules)) return answer({});
    const routed = toPublic(url, pane?.rules.origins ?? {});
    if (routed !== url && resourceType !== 'webSocket') return answer({ redirectURL: routed });
    if (resourceType === 'mainFrame') pane?.blocked(url);
    answer({ cancel: true });
  });
  partition.webRequest.onErrorOccurred(reloadIfCutOff);
  partition.webRequest.onBeforeSendHeaders(({ url, requestHeaders }, answer) => {
    const marked = previewSlug(url) ? { ...requestHeaders, [PANE_HEADER]: '1' } : requestHeaders;
    answer({ requestHeaders: marked });
  });
}

export function guardPreview(contents: WebContents, workbenchOrigin: string): void {
  const permits = (url: string) => {
    const pane = panes.get(contents.session);
    if (!pane || !isWebUrl(url) || originOfUrl(url) === workbenchOrigin) return false;
    if (mayLoad(toPublic(url, pane.rules.origins), pane.rules)) return true;
    pane.blocked(url);
    return false;
  };
  // Stopped here, the page stays; stopped as a request, it would give way to an error page.
  contents.on('will-navigate', (event, url) => permits(url) || event.preventDefault());
  contents.on(
    'will-redirect',
    (event, url, _inPlace, isMainFrame) => !isMainFrame || permits(url) || event.preventDefault(),
  );
  contents.setWindowOpenHandler(({ url }) =>
    permits(url) && (panes.get(contents.session)?.popups ?? MAX_POPUPS) < MAX_POPUPS
      ? { action: 'allow', overrideBrowserWindowOptions: { autoHideMenuBar: true } }
      : { action: 'deny' },
  );
  contents.on('did-create-window', (popup) => {
    const pane = panes.get(contents.session);
    if (!pane) return;
    pane.popups++;
    popup.once('closed', () => pane.popups--);
  });
}

async function emulate(pane: WebContents, { pixelRatio, touch, scheme }: Emulation): Promise<void> {
  if (!pane.debugger.isAttached()) {
    if (pixelRatio === 0 && !touch && scheme === 'system') return;
    pane.debugger.attach();
  }
  const set = (what: string, options: object) => pane.debugger.sendCommand(`Emulation.set${what}`, options);
  await Promise.all([
    // A size of 0 leaves the webview's own.
    set('DeviceMetricsOverride', { width: 0, height: 0, deviceScaleFactor: pixelRatio, mobile: false }),
    set('TouchEmulationEnabled', { enabled: touch, maxTouchPoints: 5 }),
    set('EmulatedMedia', {
      features: [{ name: 'prefers-color-scheme', value: scheme === 'system' ? '' : scheme }],
    }),
  ]);
}

/** Answers a workbench window about its panes. Handlers on its own contents do not hear from a previewed page. */
export function servePanes(window: WebContents): void {
  const paneOf = (id: number) => {
    const pane = webContents.fromId(id);
    if (pane?.hostWebContents !== window) throw new Error('This window has no such pane.');
    return pane;
  };
  window.ipc.handle('pane-rules', (_event, slug: string, rules: PaneRules) => {
    const partition = storageOf(slug);
    const blocked = (address: string) => window.isDestroyed() || window.send('pane-blocked', slug, address);
    panes.set(partition, Object.assign(panes.get(partition) ?? { popups: 0 }, { rules, blocked }));
  });
  window.ipc.handle('pane-storage', (_event, slugs: string[]) => keepStorageOf(slugs));
  window.ipc.handle('pane-emulate', (_event, id: number, emulation: Emulation) =>
    emulate(paneOf(id), emulation),
  );
  window.ipc.handle('pane-capture', async (_event, id: number) =>
    (await paneOf(id).capturePage()).toPNG().toString('base64'),
  );
}
