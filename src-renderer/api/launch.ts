import type { DesktopBridge } from '../../src-preload/bridge.ts';

const given = new URLSearchParams(location.hash.slice(1));
const fresh = given.get('token');
if (fresh) localStorage.setItem('token', fresh);
// The token stays out of the address bar, and so out of bookmarks and screenshots.
history.replaceState(null, '', location.pathname);
// A new link pasted into an open tab changes only the fragment.
addEventListener('hashchange', () => location.hash.includes('token=') && location.reload());

export const token = localStorage.getItem('token') ?? '';

/** The folder that `berth FOLDER` named. */
export const launchFolder = given.get('folder');

/** Present in the desktop app only. */
export const desktop = (window as { berthDesktop?: DesktopBridge }).berthDesktop;
