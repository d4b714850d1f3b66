import { cookieForFrames } from '../../src-main/preview/site.ts';
import { type Reroute, wrap } from './calls.ts';

function wrapSetter(owner: object, name: string, change: (value: unknown) => unknown): void {
  const found = Object.getOwnPropertyDescriptor(owner, name);
  Object.defineProperty(owner, name, {
    ...found,
    set(value) {
      found?.set?.call(this, change(value));
    },
  });
}

/** Reroutes what script has elements load, and where links and forms lead. The proxy does the HTML's own tags. */
export function rerouteElements(reroute: Reroute): void {
  for (const { prototype } of [
    HTMLImageElement,
    HTMLScriptElement,
    HTMLMediaElement,
    HTMLSourceElement,
    HTMLIFrameElement,
  ])
    wrapSetter(prototype, 'src', reroute);
  wrapSetter(HTMLLinkElement.prototype, 'href', reroute);
  wrap(Element.prototype, 'setAttribute', (args) => {
    if (args.length > 1 && (args[0] === 'src' || args[0] === 'href')) args[1] = reroute(args[1]);
  });
  wrap(window, 'open', (args) => {
    args[0] = reroute(args[0]);
  });

  const mend = (element: unknown, name: string) => {
    const value = element instanceof Element ? element.getAttribute(name) : null;
    if (value && reroute(value) !== value) (element as Element).setAttribute(name, reroute(value));
  };
  const mendLink = (event: Event) =>
    mend(
      event.composedPath().find((each) => each instanceof HTMLAnchorElement),
      'href',
    );
  for (const kind of ['click', 'auxclick', 'contextmenu']) addEventListener(kind, mendLink, true);
  addEventListener(
    'submit',
    (event) => {
      mend(event.target, 'action');
      mend(event.submitter, 'formaction');
    },
    true,
  );
  const { submit } = HTMLFormElement.prototype;
  HTMLFormElement.prototype.submit = function () {
    mend(this, 'action');
    submit.call(this);
  };
}

/** Cookies that script sets become the same kind as those that the proxy passes, so that each replaces the other. */
export function mendCookies(): void {
  wrapSetter(Document.prototype, 'cookie', (value) => cookieForFrames(String(value)));
  const store = (window as { CookieStore?: { prototype: object } }).CookieStore?.prototype;
  for (const name of ['set', 'delete']) {
    wrap(store, name, (args) => {
      const options = typeof args[0] === 'object' ? args[0] : { name: args[0], value: args[1] };
      args.splice(0, 2, { ...options, sameSite: 'none', partitioned: true });
    });
  }
}
