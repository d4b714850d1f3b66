import path from 'node:path';

/** Paths and names inside a sandbox that both host and guest know. */
export const WORKSPACE = '/workspace';
/** Read-only: the guest's Node, with its loader and libraries. */
export const RUNTIME = '/.berth/runtime';
/** Read-only: the guest's script and the host's CA certificates. */
export const KIT = '/.berth/kit';
/** The host's socket, on Linux, in a read-only folder. Users' existing containers have that folder mounted by this name. */
export const GUEST_SOCKET = '/.berth/hatch/socket';
/** Each connection to that socket begins with a key of this length. */
export const SOCKET_KEY_BYTES = 32;
/** Holds the key for the held stream. */
export const SOCKET_KEY_VARIABLE = 'BERTH_SOCKET_KEY';

/** The status with which the guest answers a request for a connection to a port. */
export const TUNNEL = { onStream: 200, throughSocket: 201, nothingListens: 502 } as const;

/** Marks every process of one command or terminal, so that all of them can be ended. */
export const JOB_VARIABLE = 'BERTH_JOB';

/** Per stream. Large enough to keep a download moving, small enough that a stalled one costs little. */
export const STREAM_WINDOW_BYTES = 1024 * 1024;
/** For all streams together: far above one stream's, so that stalled streams cannot starve the others. */
export const LINK_WINDOW_BYTES = 256 * 1024 * 1024;

/** Run through their own loader, the runtime's programs need nothing of the image, not even its C library. */
export const viaLoader = (program: string): string[] => [
  `${RUNTIME}/lib/ld.so`,
  '--library-path',
  `${RUNTIME}/lib`,
  `${RUNTIME}/bin/${program}`,
];

/** Outside the workspace and writable by any user, so what setup puts here is sealed with the image. */
export const TOOLS = '/var/tmp/berth';
/** Read-only: a git for images that have none. */
export const SPARE = '/.berth/spare';

/** JSON: for each service that waits, the ports that it waits for. */
export const WAITS_VARIABLE = 'BERTH_WAITS';

/** In a machine that reads or writes the companions' data, each of their folders lies below this. */
export const COMPANION_DATA = '/.berth/data';

export const inWorkspace = (relativePath: string): string => path.posix.join(WORKSPACE, relativePath);

/** For one listener in a sandbox. More at once is a flood, and is turned away. */
export const MAX_LISTENER_CONNECTIONS = 256;

/** Marks a service's processes, so that all of them can be ended. */
export const SERVICE_VARIABLE = 'BERTH_SERVICE';

export const serviceMark = (name: string): string => `${SERVICE_VARIABLE}=${name}`;
