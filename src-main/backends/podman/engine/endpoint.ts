import { BerthError } from '../../../common/errors.ts';

/** One Podman engine, as both its API and its command line reach it. */
export interface Endpoint {
  api: { socketPath: string } | { host: string; port: number };
  /** Options that point the `podman` command at this engine; none where it is the local one. */
  cliOptions: string[];
  /** Ends the API service, if Berth started it. */
  stop?: () => void;
}

export function endpointFromUrl(url: string): Endpoint {
  const cliOptions = ['--url', url];
  const socket = /^(?:unix|npipe):\/\/(.+)$/.exec(url)?.[1];
  if (socket) return { api: { socketPath: socket }, cliOptions };
  const parsed = URL.parse(url);
  if (parsed?.protocol === 'tcp:' && parsed.port) {
    return { api: { host: parsed.hostname, port: Number(parsed.port) }, cliOptions };
  }
  throw new BerthError('engine', `CONTAINER_HOST is "${url}", which Berth cannot use.`, {
    fix: 'Unset it, or give a unix://, npipe:// or tcp:// address of an engine that can mount your folders.',
  });
}
