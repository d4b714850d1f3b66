import { useQuery } from '@tanstack/react-query';
import { useEffect, useMemo, useState } from 'react';
import { type Session, trpc } from '../api/client.ts';
import { useRemembered } from '../api/remembered.ts';
import { frontendsOf } from './frontends.ts';

/** A server that restarts itself is back within this time, and its page stays as it is. */
const BRIEF_OUTAGE_MS = 2000;

/** What the pane is to show: the session's frontends, the chosen one, and whether its server is up. `wanted` overrides the choice. */
export function useTarget({ id, ports: exposed, state }: Session, wanted?: number) {
  const { data: services } = useQuery(trpc.services.list.queryOptions({ id }));
  const { data: ports } = useQuery(trpc.preview.ports.queryOptions({ id }));
  const { data: hosts } = useQuery(trpc.preview.hosts.queryOptions({ id }));
  const [chosen, choose] = useRemembered<number | null>(`${id}/preview/port`, null);

  const { online, allowed } = hosts ?? {};
  const rules = useMemo(() => {
    const http = exposed.filter(({ kind }) => kind === 'http');
    const origins: Record<number, string> = Object.fromEntries(http.map(({ port, url }) => [port, url]));
    return allowed && { origins, online: online === true, allowed };
  }, [exposed, online, allowed]);

  const frontends = frontendsOf({
    services: services ?? [],
    ports: Object.keys(rules?.origins ?? {}).map(Number),
    chosen,
  });
  const port = services && (wanted ?? chosen ?? frontends[0]?.port);
  const service = services?.find((each) => each.port === port);
  const listens = ports?.some((each) => each.port === port && each.process !== null) ?? false;

  const mayReturn = !service || service.state.kind === 'running';
  const [lastUp, setLastUp] = useState<number>();
  useEffect(() => {
    if (listens) return setLastUp(port);
    if (state === 'paused') return;
    const timer = setTimeout(setLastUp, state === 'ready' && mayReturn ? BRIEF_OUTAGE_MS : 0, undefined);
    return () => clearTimeout(timer);
  }, [listens, port, state, mayReturn]);
  const restartsItself = lastUp === port && mayReturn;

  return {
    known: services && ports && hosts && rules && { ports, hosts, rules },
    services: services ?? [],
    frontends,
    port,
    service,
    up: listens || (port !== undefined && restartsItself),
    choose,
  };
}
