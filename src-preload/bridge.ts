/** What a session's pane may load. */
export interface PaneRules {
  origins: Record<number, string>;
  online: boolean;
  allowed: string[];
}

export interface Emulation {
  /** 0 keeps the display's own. */
  pixelRatio: number;
  touch: boolean;
  scheme: 'system' | 'light' | 'dark';
}

/** All that the desktop shell offers the workbench's page, as `window.berthDesktop`. */
export interface DesktopBridge {
  chooseFolder(): Promise<string | null>;
  /** Bounces the icon in the Dock, or flashes it in the taskbar. */
  askForAttention(): void;
  /** Calls back with a command's id when it is picked from a native menu. */
  onCommand(listener: (command: string) => void): void;
  /** Calls back when `berth FOLDER` is run while the window is open. */
  onOpenFolder(listener: (folder: string) => void): void;
  /** Until a session has rules, its pane loads nothing. */
  setPaneRules(slug: string, rules: PaneRules): Promise<void>;
  /** Calls back when a pane was kept from going to an address. Gives the function that stops listening. */
  onPaneBlocked(listener: (slug: string, address: string) => void): () => void;
  /** Removes the cookies and storage of every other session. */
  keepStorageOf(slugs: string[]): Promise<void>;
  /** `pane` is the id of a webview's contents. */
  emulate(pane: number, emulation: Emulation): Promise<void>;
  /** A PNG, in base64. */
  capture(pane: number): Promise<string>;
}
