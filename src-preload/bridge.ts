/** All that the desktop shell offers the workbench's page, as `window.berthDesktop`. */
export interface DesktopBridge {
  chooseFolder(): Promise<string | null>;
  /** Calls back with a command's id when it is picked from a native menu. */
  onCommand(listener: (command: string) => void): void;
  /** Calls back when `berth FOLDER` is run while the window is open. */
  onOpenFolder(listener: (folder: string) => void): void;
}
