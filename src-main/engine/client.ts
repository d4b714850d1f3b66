import Docker from 'dockerode';
import { BerthError, messageOf } from '../common/errors.ts';
import type { Endpoint } from './endpoint.ts';

const PING_TIMEOUT_MS = 3000;

export function dockerFor({ api }: Endpoint): Docker {
  // Every field is given, or docker-modem would fill it in from DOCKER_HOST and its kin.
  const unset = { host: undefined, port: undefined, timeout: undefined, pathPrefix: undefined };
  return new Docker({ ...unset, ca: undefined, cert: undefined, key: undefined, protocol: 'http', ...api });
}

export interface Request {
  query?: Record<string, unknown>;
  body?: object;
  stream?: boolean;
  signal?: AbortSignal;
}

/**
 * Calls Podman's own API. Unlike the Docker-compatible one it takes any path in a mount,
 * and never makes up a missing mount source.
 */
export function libpod<T = unknown>(
  docker: Docker,
  method: string,
  path: string,
  request: Request = {},
): Promise<T> {
  return new Promise((resolve, reject) => {
    docker.modem.dial(
      {
        method,
        path: `/v4.0.0/libpod${path}${request.query ? '?' : ''}`,
        options: { _query: request.query, _body: request.body ?? {} },
        isStream: request.stream,
        abortSignal: request.signal,
        statusCodes: { 200: true, 201: true, 204: true, 304: true },
      },
      (error, result) => (error ? reject(refusal(error)) : resolve(result as T)),
    );
  });
}

export class EngineRefusal extends BerthError {
  constructor(
    readonly status: number | undefined,
    reason: string,
  ) {
    super('engine', status ? `Podman refused: ${reason}` : `Podman does not answer: ${reason}`, {
      fix: '`berth doctor` checks Podman and names the fix.',
    });
  }
}

export function refusal(error: unknown): Error {
  if (error instanceof Error && error.name === 'AbortError') return error;
  const status = (error as { statusCode?: number }).statusCode;
  return new EngineRefusal(status, messageOf(error).replace(/^\(HTTP code \d+\) .*? - /, ''));
}

/** For `.catch()`: a container, image, volume or network that is not there becomes `null`. */
export function nullIfGone(error: unknown): null {
  if (error instanceof EngineRefusal && error.status === 404) return null;
  throw error;
}

export function answers(endpoint: Endpoint): Promise<boolean> {
  return libpod(dockerFor(endpoint), 'GET', '/_ping', { signal: AbortSignal.timeout(PING_TIMEOUT_MS) }).then(
    () => true,
    () => false,
  );
}

/** Nothing listens there any more. An engine that is only slow is not down. */
export function isDown(endpoint: Endpoint): Promise<boolean> {
  return libpod(dockerFor(endpoint), 'GET', '/_ping', { signal: AbortSignal.timeout(PING_TIMEOUT_MS) }).then(
    () => false,
    (error) => error instanceof EngineRefusal,
  );
}
