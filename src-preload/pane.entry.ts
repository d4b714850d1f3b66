// The webview's preload script. It gives a page what an iframe has in `postMessage`, and nothing more.
import { contextBridge, ipcRenderer } from 'electron';
import type { PaneLink } from './page/protocol.ts';

const link: PaneLink = {
  send: (message) => ipcRenderer.sendToHost('page', location.origin, message),
  listen: (listener) => void ipcRenderer.on('page', (_event, message) => listener(message)),
};

if (location.hostname.endsWith('.localhost')) contextBridge.exposeInMainWorld('berthPane', link);
