import { contextBridge, ipcRenderer } from 'electron';
import type { DesktopBridge } from './bridge.ts';

const bridge: DesktopBridge = {
  chooseFolder: () => ipcRenderer.invoke('choose-folder'),
  askForAttention: () => ipcRenderer.send('attention'),
  onCommand: (listener) => void ipcRenderer.on('command', (_event, command) => listener(command)),
  onOpenFolder: (listener) => void ipcRenderer.on('open-folder', (_event, folder) => listener(folder)),
  setPaneRules: (slug, rules) => ipcRenderer.invoke('pane-rules', slug, rules),
  onPaneBlocked(listener) {
    const tell = (_event: unknown, slug: string, address: string) => listener(slug, address);
    ipcRenderer.on('pane-blocked', tell);
    return () => void ipcRenderer.off('pane-blocked', tell);
  },
  keepStorageOf: (slugs) => ipcRenderer.invoke('pane-storage', slugs),
  emulate: (pane, emulation) => ipcRenderer.invoke('pane-emulate', pane, emulation),
  capture: (pane) => ipcRenderer.invoke('pane-capture', pane),
};

contextBridge.exposeInMainWorld('berthDesktop', bridge);
