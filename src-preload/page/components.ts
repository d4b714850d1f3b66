import type { Picked } from './protocol.ts';
import { originalPlace, type SourceMap } from './sourceMap.ts';

type Origin = Pick<Picked, 'component' | 'source'>;

/** A slow dev server must not hold the choice up. */
const MAP_TIMEOUT_MS = 3000;

interface Named {
  displayName?: string;
  name?: string;
  render?: Named;
}

/** The parts of React's fibers, and of what it keeps about server components, that development builds fill. */
interface Fiber extends Named {
  type?: Named;
  _debugOwner?: Fiber;
  _debugSource?: { fileName: string; lineNumber: number };
  _debugStack?: Error;
}

interface Marked extends Element {
  __vueParentComponent?: { type: { name?: string; __name?: string; __file?: string } };
  __svelte_meta?: { loc?: { file: string; line: number } };
}

/** As it was before Berth or the app wrapped it, so that a missing map is no failed request of the app's. */
const plainFetch = fetch.bind(window);

async function loadMap(script: string): Promise<SourceMap | null> {
  const signal = AbortSignal.timeout(MAP_TIMEOUT_MS);
  const code = await (await plainFetch(script, { signal })).text();
  const named = [...code.matchAll(/^\/\/# sourceMappingURL=(\S+)/gm)].at(-1)?.[1];
  if (!named) return null;
  // The app's policy may forbid fetching a data: address.
  if (named.startsWith('data:')) return JSON.parse(atob(named.slice(named.indexOf(',') + 1)));
  return (await plainFetch(new URL(named, script), { signal })).json();
}

export type Maps = Map<string, Promise<SourceMap | null>>;

/** React 19 keeps a stack from where each element was made. Its first frame is React's own. */
async function sourceFromStack(stack: string, maps: Maps): Promise<string | undefined> {
  const [, frame] = stack.matchAll(/([a-z-]+:\/\/\S+?):(\d+):(\d+)\)?$/gm);
  const [, script = '', line, column] = frame ?? [];
  if (script.startsWith('webpack-internal:')) return /\/\.\/(.*)/.exec(script)?.[1];
  if (!script.startsWith(location.origin)) return undefined;
  if (!maps.has(script))
    maps.set(
      script,
      loadMap(script).catch(() => null),
    );
  const map = await maps.get(script);
  const place = map && originalPlace(map, Number(line) - 1, Number(column) - 1);
  const path = decodeURIComponent(new URL(place?.file ?? '', script).pathname);
  if (/\/(node_modules|_next)\//.test(path)) return undefined;
  return place ? `${path}:${place.line + 1}` : path;
}

async function fromReact(fiber: Fiber, maps: Maps): Promise<Origin> {
  const { _debugOwner: owner, _debugSource: place, _debugStack: made } = fiber;
  const named = owner?.type?.render ?? owner?.type ?? owner;
  return {
    component: named?.displayName || named?.name || undefined,
    source: place ? `${place.fileName}:${place.lineNumber}` : await sourceFromStack(made?.stack ?? '', maps),
  };
}

/** The component and the source file of an element, where a development build of React, Vue or Svelte tells them. */
export async function originOf(element: Marked, maps: Maps): Promise<Origin> {
  const fiberKey = Object.keys(element).find((key) => key.startsWith('__reactFiber$'));
  if (fiberKey) return fromReact(Reflect.get(element, fiberKey), maps);
  const fileName = (file = '') => /([^/]+)\.\w+$/.exec(file)?.[1];
  const vue = element.__vueParentComponent?.type;
  if (vue) return { component: vue.name ?? vue.__name ?? fileName(vue.__file), source: vue.__file };
  const svelte = element.__svelte_meta?.loc;
  return svelte ? { component: fileName(svelte.file), source: `${svelte.file}:${svelte.line}` } : {};
}
