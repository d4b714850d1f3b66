import { app, type Session, session, shell } from 'electron';
import { isWebUrl, originOfUrl, previewSlug } from './urls.ts';
import { guardPreview, isPreview, servePanes, vetWebview } from './webview.ts';

/** The terminal's copy and paste, and notices of finished work. */
const WORKBENCH_PERMISSIONS = ['clipboard-read', 'clipboard-sanitized-write', 'notifications'];

/** An app's Copy button. */
const PREVIEW_PERMISSIONS = ['clipboard-sanitized-write'];

/** What any page in this app may do. Electron allows everything that no handler refuses. */
export function installPolicy(workbenchOrigin: string): void {
  const restrict = (target: Session) => {
    const allowed = (permission: string, url: string) =>
      target === session.defaultSession
        ? originOfUrl(url) === workbenchOrigin && WORKBENCH_PERMISSIONS.includes(permission)
        : previewSlug(url) !== null && PREVIEW_PERMISSIONS.includes(permission);
    target.setPermissionRequestHandler((_contents, permission, answer, details) =>
      answer(allowed(permission, details.requestingUrl)),
    );
    target.setPermissionCheckHandler((_contents, permission, origin) => allowed(permission, origin));
    target.setDevicePermissionHandler(() => false);
    target.setSpellCheckerEnabled(false);
  };
  restrict(session.defaultSession);
  app.on('session-created', restrict);

  app.on('web-contents-created', (_event, contents) => {
    // A window that a previewed page opened is in that page's storage too.
    if (contents.getType() === 'webview' || isPreview(contents))
      return guardPreview(contents, workbenchOrigin);
    servePanes(contents);
    contents.on('will-attach-webview', vetWebview);
    contents.on('will-navigate', (event, url) => {
      if (originOfUrl(url) !== workbenchOrigin) event.preventDefault();
    });
    contents.setWindowOpenHandler(({ url }) => {
      if (isWebUrl(url)) void shell.openExternal(url);
      return { action: 'deny' };
    });
  });
}
