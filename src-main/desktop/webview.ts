import type { Event, WebContents, WebPreferences } from 'electron';
import { isWebUrl, originOfUrl, partitionFor, previewSlug } from './urls.ts';

/** A webview may show only a session's preview, in that session's storage, with no power of its own. */
export function vetWebview(event: Event, preferences: WebPreferences, params: Record<string, string>): void {
  const slug = previewSlug(params.src ?? '');
  if (!slug || params.partition !== partitionFor(slug)) return event.preventDefault();
  delete preferences.preload;
  Object.assign(preferences, {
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

export function guardPreview(contents: WebContents, workbenchOrigin: string): void {
  contents.setWindowOpenHandler(() => ({ action: 'deny' }));
  contents.on('will-navigate', (event, url) => {
    if (!isWebUrl(url) || originOfUrl(url) === workbenchOrigin) event.preventDefault();
  });
}
