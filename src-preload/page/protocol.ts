import * as z from 'zod/mini';
import { type Act, act, target } from './acts.ts';

// The script in the page takes only types from here. The page may say anything in its place,
// so the workbench checks every message and cuts every text to size.
const text = (max: number) =>
  z.pipe(
    z.string(),
    z.transform((value) => value.slice(0, max)),
  );
const list = <Item extends z.ZodMiniType>(item: Item, max: number) => z.array(item).check(z.maxLength(max));

const press = z.object({
  key: text(20),
  code: text(20),
  ctrlKey: z.boolean(),
  metaKey: z.boolean(),
  altKey: z.boolean(),
  shiftKey: z.boolean(),
});

/** `thrown` and `request` are the app's own faults, for which Berth offers a fix. */
const note = z.object({ kind: z.enum(['log', 'warning', 'error', 'thrown', 'request']), text: text(4000) });

const element = z.object({
  label: text(80),
  selector: text(1000),
  snippet: text(2000),
  component: z.optional(text(200)),
  /** `path` or `path:line`, as the dev build has it. */
  source: z.optional(text(1000)),
});

export const fromPage = z.discriminatedUnion('type', [
  /** A new document has started. */
  z.object({ type: z.literal('hello') }),
  z.object({ type: z.literal('at'), url: text(8000), canGoBack: z.boolean(), canGoForward: z.boolean() }),
  z.object({ type: z.literal('reloading') }),

  z.object({ type: z.literal('input') }),
  z.object({ type: z.literal('keys'), press }),
  z.object({ type: z.literal('notes'), notes: list(note, 250), clicks: list(text(200), 20) }),
  /** In Compare: the user did this here. */
  z.object({ type: z.literal('acted'), act }),
  z.object({ type: z.literal('replayed'), missing: z.nullish(target) }),
  /** It wanted to go to an address that is not the session's. */
  z.object({ type: z.literal('outside'), address: text(8000) }),
  /** The chosen element, then its ancestors. None means that picking was cancelled. */
  z.object({ type: z.literal('picked'), chain: list(element, 30) }),
  z.object({
    type: z.literal('findings'),
    key: text(100),
    route: text(8000),
    title: text(1000),
    outline: text(20_000),
    errors: list(text(4000), 50),
    failedRequests: list(text(4000), 50),
  }),
]);

export type FromPage = z.output<typeof fromPage>;
export type Note = z.output<typeof note>;
export type Picked = z.output<typeof element>;
export type Shortcut = Omit<z.output<typeof press>, 'code'>;

export type ToPage =
  | { type: 'where' | 'back' | 'forward' | 'reload' }
  | { type: 'shortcuts'; shortcuts: Shortcut[] }
  | { type: 'pick' | 'mirror'; on: boolean }
  | { type: 'replay'; act: Act }
  /** Outlines one element of the last picked chain. */
  | { type: 'highlight'; index: number | null }
  | { type: 'inspect'; key: string };

/** What the webview's preload script gives the page, as `window.berthPane`. */
export interface PaneLink {
  send(message: FromPage): void;
  listen(listener: (message: ToPage) => void): void;
}
