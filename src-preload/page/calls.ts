import { localPortOf, type Origins, toPublic } from '../../src-main/preview/site.ts';

/** Gives what to use in place of an address. One that stays is given back as it came, such as a trusted type. */
export type Reroute = <Address>(address: Address) => Address | string;

export function rerouter(origins: Origins): Reroute {
  return (address) => {
    const text = String(address).trim();
    const routed = toPublic(text, origins);
    return routed === text ? address : routed;
  };
}

/** Changes a function's or a class's arguments, and leaves its name, prototype and constants as they are. */
export function wrap(owner: object | undefined, name: string, change: (args: unknown[]) => void): void {
  const original = owner && Reflect.get(owner, name);
  if (!owner || typeof original !== 'function') return;
  const changed = (args: unknown[]) => {
    if (args.length > 0) change(args);
    return args;
  };
  const handler: ProxyHandler<typeof original> = {
    apply: (target, self, args) => Reflect.apply(target, self, changed(args)),
    construct: (target, args, newTarget) => Reflect.construct(target, changed(args), newTarget),
  };
  Reflect.set(owner, name, new Proxy(original, handler));
}

/** Sends a page's or a worker's calls to localhost to the session's own ports. */
export function rerouteCalls(origins: Origins): void {
  const reroute = rerouter(origins);
  const at = (index: number) => (args: unknown[]) => {
    const address = reroute(args[index]);
    const port = localPortOf(String(address), origins);
    // An online page's policy lets every host's default ports through. Browsers never connect to port 1.
    const open = (port === 80 || port === 443) && !origins[port] && /^(http|ws)/i.test(String(address));
    if (index < args.length)
      args[index] = open ? Object.assign(new URL(String(address)), { port: 1 }).href : address;
  };
  // A Request has had its address changed when it was made.
  for (const name of ['fetch', 'Request', 'WebSocket', 'EventSource', 'importScripts'])
    wrap(globalThis, name, at(0));
  wrap(globalThis.XMLHttpRequest?.prototype, 'open', at(1));
  wrap(globalThis.Navigator?.prototype, 'sendBeacon', at(0));
}
