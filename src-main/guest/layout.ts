/** Paths and names inside a sandbox that both host and guest know. */
export const WORKSPACE = '/workspace';
/** Read-only: the guest's Node, with its loader and libraries. */
export const RUNTIME = '/.berth/runtime';
/** Read-only: the guest's script and the host's CA certificates. */
export const KIT = '/.berth/kit';
/** In a read-only folder: the host's socket, on Linux. Each connection to it begins with a key of this length. */
export const HATCH = '/.berth/hatch/socket';
export const HATCH_KEY_BYTES = 32;
/** Holds the key for the held stream. */
export const HATCH_VARIABLE = 'BERTH_HATCH';

/** The status with which the guest answers a request for a connection to a port. */
export const TUNNEL = { onStream: 200, throughHatch: 201, nothingListens: 502 } as const;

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
