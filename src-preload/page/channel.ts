import type { FromPage, PaneLink, ToPage } from './protocol.ts';

export interface Channel {
  send(message: FromPage): void;
  on<Type extends ToPage['type']>(type: Type, listener: (message: ToPage & { type: Type }) => void): void;
}

function frameLink(workbench: string): PaneLink | undefined {
  if (parent === window || parent !== top) return undefined;
  // In a tab of its own, the app may frame its own pages.
  if (location.ancestorOrigins && location.ancestorOrigins[0] !== workbench) return undefined;
  // The app may assign to `parent`.
  const host = parent;
  return {
    send: (message) => host.postMessage(message, workbench),
    listen: (listener) =>
      addEventListener(
        'message',
        (event) => {
          if (event.source !== host || event.origin !== workbench) return;
          event.stopImmediatePropagation();
          listener(event.data);
        },
        true,
      ),
  };
}

/** The way to the workbench, if this is the page in its pane. */
export function openChannel(workbench: string): Channel | null {
  const link = (window as { berthPane?: PaneLink }).berthPane ?? frameLink(workbench);
  if (!link) return null;
  const listeners = new Map<string, (message: never) => void>();
  link.listen((message) => listeners.get(message.type)?.(message as never));
  return { send: link.send, on: (type, listener) => void listeners.set(type, listener) };
}
