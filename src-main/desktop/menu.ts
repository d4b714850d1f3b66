import { type BrowserWindow, Menu, type MenuItemConstructorOptions } from 'electron';

export function installMenu(window: BrowserWindow): void {
  const mac = process.platform === 'darwin';
  // The page handles the keys itself, as it does in a browser; the menu only shows them.
  const command = (label: string, id: string, accelerator?: string): MenuItemConstructorOptions => ({
    label,
    accelerator,
    registerAccelerator: false,
    click: () => window.webContents.send('command', id),
  });
  const separator = { type: 'separator' } as const;
  const template: MenuItemConstructorOptions[] = [
    ...(mac ? [{ role: 'appMenu' } as const] : []),
    {
      label: '&File',
      submenu: [
        command('New Session…', 'session.new', 'CmdOrCtrl+Alt+N'),
        command('Open Folder…', 'project.open', 'CmdOrCtrl+O'),
        separator,
        command('Save', 'file.save', 'CmdOrCtrl+S'),
        separator,
        { role: mac ? 'close' : 'quit' },
      ],
    },
    { role: 'editMenu' },
    {
      label: '&View',
      submenu: [
        command('Command Palette…', 'palette.open', 'CmdOrCtrl+K'),
        separator,
        command('Toggle Sidebar', 'sidebar.toggle', 'CmdOrCtrl+B'),
        command('Toggle Terminal', 'terminal.toggle', 'CmdOrCtrl+J'),
        command('New Terminal', 'terminal.new'),
        separator,
        { role: 'resetZoom' },
        { role: 'zoomIn' },
        { role: 'zoomOut' },
        { role: 'togglefullscreen' },
        separator,
        { label: 'Reload Window', click: () => window.webContents.reload() },
        { label: 'Developer Tools for Berth', click: () => window.webContents.toggleDevTools() },
      ],
    },
    // Elsewhere this menu would take Ctrl-W and Ctrl-M away from terminals.
    ...(mac ? [{ role: 'windowMenu' } as const] : []),
    {
      role: 'help',
      submenu: [command('Check Podman', 'app.doctor'), command('Copy Diagnostics', 'app.diagnostics')],
    },
  ];
  Menu.setApplicationMenu(Menu.buildFromTemplate(template));
}
