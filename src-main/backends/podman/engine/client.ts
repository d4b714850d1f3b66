import Docker from 'dockerode';
import { BerthError, messageOf } from '../../../common/errors.ts';
import type { Endpoint } from './endpoint.ts';

/** The newest that Podman 4.3 speaks. Without one, a later Podman answers in later formats. */
const DOCKER_API_VERSION = 'v1.41';
/** A machine that has just woken, or an engine on a busy disk, can take this long over its first answer. */
const SLOW_ENGINE_MS = 120_000;
/** A socket that nothing listens on refuses at once. */
const REFUSAL_MS = 3000;
const MAX_LISTING_TRIES = 5;

export function dockerFor({ api }: Endpoint, version = DOCKER_API_VERSION): Docker {
  // Every field is given, or docker-modem would fill it in from DOCKER_HOST and its kin.
  const unset = { host: undefined, port: undefined, timeout: undefined, pathPrefix: undefined };
  const plain = { ca: undefined, cert: undefined, key: undefined, protocol: 'http' as const };
  return new Docker({ ...unset, ...plain, version, ...api });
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

/** For `.catch()`: turns dockerode's error into one that the user can read. */
export function refused(error: unknown): never {
  if (error instanceof BerthError || (error instanceof Error && error.name === 'AbortError')) throw error;
  const status = (error as { statusCode?: number }).statusCode;
  const reason = messageOf(error).replace(/^\(HTTP code \d+\) .*? - /, '');
  throw new EngineRefusal(status, reason.trim());
}

const nullIfStatus =
  (...statuses: number[]) =>
  (error: unknown): null => {
    const status =
      error instanceof EngineRefusal ? error.status : (error as { statusCode?: number }).statusCode;
    return status && statuses.includes(status) ? null : refused(error);
  };

/** For `.catch()`: a container, image, volume or network that is not there becomes `null`. */
export const nullIfGone = nullIfStatus(404);
/** For `.catch()`: a container that is already started, or already stopped, is no error. */
export const nullIfUnchanged = nullIfStatus(304);

/** A listing fails whole when anything in it is removed while Podman walks. */
export async function retryListing<T>(list: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await list();
    } catch (error) {
      if (tries === MAX_LISTING_TRIES) refused(error);
    }
  }
}

/** The Docker API puts the algorithm before an image's id. Berth's records hold the id alone. */
export const bareId = (id: string): string => id.replace(/^sha256:/, '');

async function ping(endpoint: Endpoint, abortSignal: AbortSignal): Promise<'up' | 'down' | 'silent'> {
  // dockerode takes a signal here, which its types leave out.
  const docker = dockerFor(endpoint) as Docker & {
    ping(options: { abortSignal: AbortSignal }): Promise<unknown>;
  };
  try {
    await docker.ping({ abortSignal });
    return 'up';
  } catch {
    return abortSignal.aborted ? 'silent' : 'down';
  }
}

/** Waits for an engine that takes the connection and is slow to answer. Rejects only when cancelled. */
export async function answers(endpoint: Endpoint, cancel: AbortSignal): Promise<boolean> {
  const waiting = new AbortController();
  const timer = setTimeout(() => waiting.abort(), SLOW_ENGINE_MS);
  const state = await ping(endpoint, AbortSignal.any([cancel, waiting.signal]));
  clearTimeout(timer);
  cancel.throwIfAborted();
  return state === 'up';
}

/** Nothing listens there any more. An engine that is only slow is not down. */
export async function isDown(endpoint: Endpoint): Promise<boolean> {
  return (await ping(endpoint, AbortSignal.timeout(REFUSAL_MS))) === 'down';
}
