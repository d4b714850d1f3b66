import '@xterm/xterm/css/xterm.css';
import { FitAddon } from '@xterm/addon-fit';
import { SearchAddon } from '@xterm/addon-search';
import { Unicode11Addon } from '@xterm/addon-unicode11';
import { WebLinksAddon } from '@xterm/addon-web-links';
import { type ITheme, Terminal } from '@xterm/xterm';
import type { TerminalMessage } from '../../src-main/api/sockets/terminal.ts';
import { openSocket } from '../api/connection.ts';
import { themeValue } from '../ui/scheme.ts';

const SCROLLBACK_LINES = 5000;
const FONT_PX = 12.5;

/** xterm measures its cells once, so the font has to be there first. */
export const fontLoaded = document.fonts.load(`${FONT_PX}px ${themeValue('--font-mono')}`);

export function currentTheme(): ITheme {
  const colours = ['Black', 'Red', 'Green', 'Yellow', 'Blue', 'Magenta', 'Cyan', 'White'].flatMap((name) => {
    const value = themeValue(`--ansi-${name.toLowerCase()}`);
    return [name.toLowerCase(), `bright${name}`].map((key) => [key, value]);
  });
  return {
    ...Object.fromEntries(colours),
    brightBlack: themeValue('--text-faint'),
    brightWhite: themeValue('--text'),
    background: themeValue('--bg'),
    foreground: themeValue('--text'),
    cursor: themeValue('--accent'),
    cursorAccent: themeValue('--bg'),
    selectionBackground: `${themeValue('--accent')}50`,
  };
}

/** Shows a terminal of the main process in `host`, until `dispose`. */
export function attachTerminal(host: HTMLElement, terminal: string, openLink: (url: string) => void) {
  const xterm = new Terminal({
    allowProposedApi: true,
    fontFamily: themeValue('--font-mono'),
    fontSize: FONT_PX,
    lineHeight: 1.15,
    scrollback: SCROLLBACK_LINES,
    minimumContrastRatio: 3,
    theme: currentTheme(),
    linkHandler: { activate: (_event, url) => openLink(url) },
  });
  const fit = new FitAddon();
  const search = new SearchAddon();
  for (const addon of [fit, search, new Unicode11Addon(), new WebLinksAddon((_event, url) => openLink(url))])
    xterm.loadAddon(addon);
  xterm.unicode.activeVersion = '11';
  xterm.open(host);

  const socket = openSocket('/api/terminal', { terminal });
  const early: Uint8Array<ArrayBuffer>[] = [];
  const type = (bytes: Uint8Array<ArrayBuffer>) =>
    socket.readyState === WebSocket.CONNECTING ? early.push(bytes) : socket.send(bytes);
  const tell = (message: TerminalMessage) =>
    socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify(message));
  socket.onopen = () => early.splice(0).forEach(type);
  xterm.onData((text) => type(new TextEncoder().encode(text)));
  xterm.onBinary((text) => type(Uint8Array.from(text, (char) => char.charCodeAt(0))));

  // The replay is drawn at the size that it was made for; only then does the screen take its own.
  let replayed = false;
  const refit = () => {
    if (!replayed || host.clientHeight < 2 * FONT_PX) return;
    fit.fit();
    tell({ size: { cols: xterm.cols, rows: xterm.rows } });
  };
  socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => {
    if (typeof data === 'string') {
      const { cols, rows } = JSON.parse(data);
      if (cols) xterm.resize(cols, rows);
      return;
    }
    const drawn = () => {
      tell({ ack: data.byteLength });
      if (replayed) return;
      replayed = true;
      refit();
    };
    if (data.byteLength > 0) xterm.write(new Uint8Array(data), drawn);
    else drawn();
  };
  const observer = new ResizeObserver(refit);
  observer.observe(host);

  return {
    xterm,
    search,
    dispose() {
      observer.disconnect();
      socket.close();
      xterm.dispose();
    },
  };
}
