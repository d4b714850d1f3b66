export interface Frontend {
  port: number;
  name: string;
  hint?: string;
}

interface Known {
  services: { name: string; port?: number; frontend?: boolean }[];
  /** The session's HTTP ports. */
  ports: number[];
  chosen: number | null;
}

/** Services that serve pages, then ports that are no service's. With no such service, any service may be one. */
export function frontendsOf({ services, ports, chosen }: Known): Frontend[] {
  const anyMarked = services.some(({ frontend, port }) => frontend && port);
  const named = services.flatMap(({ name, port, frontend }) =>
    port && ports.includes(port) && (frontend || !anyMarked || port === chosen)
      ? { port, name, hint: `Port ${port}` }
      : [],
  );
  const others = ports.filter((port) => !services.some((each) => each.port === port));
  const all = [...named, ...others.map((port) => ({ port, name: `Port ${port}` }))];
  return all.filter(({ port }, index) => all.findIndex((each) => each.port === port) === index);
}
