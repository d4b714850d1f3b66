import { contextBridge, ipcRenderer } from 'electron';
import type { DesktopBridge } from './bridge.ts';

const bridge: DesktopBridge = {
  chooseFolder: () => ipcRenderer.invoke('choose-folder'),
  onCommand: (listener) => void ipcRenderer.on('command', (_event, command) => listener(command)),
  onOpenFolder: (listener) => void ipcRenderer.on('open-folder', (_event, folder) => listener(folder)),
};

contextBridge.exposeInMainWorld('berthDesktop', bridge);
