import type { Origins } from '../../src-main/preview/site.ts';
import type { Reroute } from './calls.ts';
import type { Channel } from './channel.ts';

interface NavigateEvent extends Event {
  destination: { url: string };
  navigationType: string;
}

/** The Navigation API, which knows this frame's own history. `history` is shared with the workbench. */
const navigation = (window as { navigation?: unknown }).navigation as
  | (EventTarget & { canGoBack: boolean; canGoForward: boolean; back(): unknown; forward(): unknown })
  | undefined;

/** Keeps `location.href = 'http://localhost:8000'` in the session. `leave` takes over addresses outside it. */
export function guardNavigation(origins: Origins, reroute: Reroute, leave?: (address: string) => void): void {
  navigation?.addEventListener('navigate', (event) => {
    const { destination, navigationType, cancelable } = event as NavigateEvent;
    if (!cancelable || !/^https?:/.test(destination.url)) return;
    const routed = reroute(destination.url);
    if (routed !== destination.url) {
      event.preventDefault();
      setTimeout(() => location[navigationType === 'replace' ? 'replace' : 'assign'](routed));
    } else if (leave && !Object.values(origins).includes(new URL(routed).origin)) {
      event.preventDefault();
      leave(routed);
    }
  });
}

/** Tells the address bar where the page is, and does what the toolbar asks. */
export function followNavigation(channel: Channel): void {
  const report = () =>
    channel.send({
      type: 'at',
      url: location.href,
      canGoBack: navigation?.canGoBack ?? history.length > 1,
      canGoForward: navigation?.canGoForward ?? history.length > 1,
    });
  const greet = () => {
    channel.send({ type: 'hello' });
    report();
  };
  greet();
  addEventListener('pageshow', ({ persisted }) => persisted && greet());
  channel.on('where', report);
  if (navigation) navigation.addEventListener('currententrychange', report);
  else {
    addEventListener('popstate', report);
    for (const name of ['pushState', 'replaceState'] as const) {
      const original = history[name];
      history[name] = (...args) => {
        original.apply(history, args);
        report();
      };
    }
  }
  channel.on('back', () => (navigation ?? history).back());
  channel.on('forward', () => (navigation ?? history).forward());
  channel.on('reload', () => {
    channel.send({ type: 'reloading' });
    location.reload();
  });
}
