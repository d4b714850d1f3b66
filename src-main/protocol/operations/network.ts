import { z } from 'zod';
import { count, nothing, operation, port } from './define.ts';

/** Ports on the sandbox's loopback. The connections themselves are streams of their own: see `Link`. */
export const NETWORK_OPERATIONS = {
  /** Emits the listening ports now and whenever they change. */
  'ports.watch': operation({
    input: nothing,
    message: z.array(z.object({ port, process: z.string().max(200) })).max(4096),
  }),
  /** Emits its port, which is a free one if 0 is given, and then a number for each connection that waits for the host. */
  'ports.listen': operation({
    input: z.object({ address: z.string(), port: port.or(z.literal(0)) }),
    message: z.union([z.object({ port }), z.object({ connection: count })]),
  }),
  /** Passes connections from one loopback port on to another, for as long as this guest lives. */
  'ports.forward': operation({ input: z.object({ from: z.int(), to: port }) }),
  /** Returns once the port answers. PostgreSQL listens long before it serves, so it is greeted with a user's name. */
  'ports.await': operation({ input: z.object({ port, postgresUser: z.string().optional() }) }),
};
