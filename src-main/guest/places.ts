/** Outside the workspace and writable by any user, so what setup puts here is sealed with the image. */
export const TOOLS = '/var/tmp/berth';
/** Read-only: a git for images that have none. */
export const SPARE = '/.berth/spare';

/** JSON: for each service that waits, the ports that it waits for. */
export const WAITS_VARIABLE = 'BERTH_WAITS';
