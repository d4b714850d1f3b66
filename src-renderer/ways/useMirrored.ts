import { useEffect, useEffectEvent, useRef, useState } from 'react';
import type { Target } from '../../src-preload/page/acts.ts';
import type { FromPage } from '../../src-preload/page/protocol.ts';
import type { Page } from '../preview/usePage.ts';
import type { Mirror } from './mirror.ts';

const MAX_ERRORS = 50;
const NOUNS: Record<string, string> = {
  a: 'link',
  button: 'button',
  input: 'field',
  textarea: 'field',
  select: 'list',
};

function sayMissing({ tag, names }: Target): string {
  const { name } = names.find(({ by }) => by === 'words') ?? names[0] ?? {};
  const noun = Object.hasOwn(NOUNS, tag) ? NOUNS[tag] : 'element';
  return name ? `No “${name.slice(0, 40)}” ${noun} here` : `No such ${noun} here`;
}

/** Ties a pane's page to the mirror, and collects its errors until it is loaded afresh. */
export function useMirrored(key: string, mirror: Mirror, page: Page, port: number | undefined) {
  const [errors, setErrors] = useState<string[]>([]);
  const [missing, setMissing] = useState<string | null>(null);
  /** As the page last said. A frame starts at the comparison's route, not at its session's own. */
  const url = useRef<string>(undefined);
  const route = useRef<string>(undefined);
  const go = useEffectEvent((to: string) => port && page.go({ port, route: to }));
  const { frame } = page;

  useEffect(
    () =>
      mirror.join(key, {
        route: () => route.current,
        go: (to) => go(to),
        replay: (act) => frame.current?.send({ type: 'replay', act }),
        hasFocus: () => frame.current?.hasFocus() ?? false,
      }),
    [mirror, key, frame],
  );

  function onMessage(message: FromPage, origin: string) {
    void page.onMessage(message, origin);
    switch (message.type) {
      case 'hello':
        return frame.current?.send({ type: 'mirror', on: true });
      case 'at':
        if (message.url === url.current || !message.url.startsWith(`${origin}/`)) return;
        url.current = message.url;
        route.current = message.url.slice(origin.length);
        return mirror.arrived(key, route.current);
      case 'acted':
        if (message.act.kind === 'click') setMissing(null);
        return mirror.acted(key, message.act);
      case 'replayed':
        if (message.missing) mirror.missed(key);
        return setMissing(message.missing ? sayMissing(message.missing) : null);
      case 'notes': {
        const texts = message.notes.flatMap(({ kind, text }) =>
          kind === 'log' || kind === 'warning' ? [] : text,
        );
        if (texts.length > 0) setErrors((old) => [...new Set([...old, ...texts])].slice(-MAX_ERRORS));
      }
    }
  }

  return {
    errors,
    missing,
    onMessage,
    dismiss: () => setMissing(null),
    forget() {
      page.forget();
      url.current = route.current = undefined;
      setErrors([]);
      setMissing(null);
    },
  };
}
