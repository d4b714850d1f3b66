import { app, type Session, session, shell } from 'electron';
import { isWebUrl, originOfUrl } from './urls.ts';
import { guardPreview, vetWebview } from './webview.ts';

/** The terminal's copy and paste, and notices of finished work. */
const WORKBENCH_PERMISSIONS = ['clipboard-read', 'clipboard-sanitized-write', 'notifications'];

/** What any page in this app may do. Electron allows everything that no handler refuses. */
export function installPolicy(workbenchOrigin: string): void {
  const restrict = (target: Session) => {
    const allowed = (permission: string, url: string) =>
      target === session.defaultSession &&
      originOfUrl(url) === workbenchOrigin &&
      WORKBENCH_PERMISSIONS.includes(permission);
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
    if (contents.getType() === 'webview') return guardPreview(contents, workbenchOrigin);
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
