import { z } from 'zod';

export const NETWORK_MODES = ['offline', 'online', 'none'] as const;
export type NetworkMode = (typeof NETWORK_MODES)[number];

const MAX_SERVICES = 32;
const MAX_PORTS = 64;
/** Linux takes no longer argument or variable. */
const MAX_TEXT_CHARS = 128_000;

const PORT_RULE = 'A port is a whole number from 1 to 65535.';
export const portSchema = z.int(PORT_RULE).min(1, PORT_RULE).max(65535, PORT_RULE);

const text = z
  .string()
  .max(MAX_TEXT_CHARS)
  .regex(/^[^\0]*$/, 'This cannot hold a NUL character.');

const projectPath = text
  .min(1)
  .refine(
    (value) => !/^([\\/]|[a-z]:[\\/])/i.test(value) && !value.split(/[\\/]/).includes('..'),
    'This must be a path inside the project.',
  );

const imageName = z
  .string()
  .max(512)
  .regex(/^[a-z0-9][\w.-]*(:\d+)?(\/[a-z0-9][\w.-]*)*(:\w[\w.-]*)?(@sha256:[0-9a-f]{64})?$/i, {
    error: 'This is not an image name, such as node:24.',
  });

const service = z.strictObject({
  command: text.trim().min(1, 'A service needs a command.').describe('Run by `sh -c`.'),
  port: portSchema.optional().describe('The port that it listens on. It is exposed, and given as $PORT.'),
  cwd: projectPath.optional().describe('The folder to run it in.'),
  frontend: z.boolean().optional().describe('It serves pages, which Preview shows.'),
});

export type Service = z.infer<typeof service>;

const named = <Value extends z.ZodType>(name: RegExp, rule: string, value: Value) =>
  z.record(z.string().regex(name), value, {
    error: (issue) => (issue.code === 'invalid_key' ? rule : undefined),
  });

const common = {
  setup: text
    .trim()
    .describe('Installs dependencies. It runs once, with the network, and its result is sealed.'),
  services: named(
    /^[A-Za-z][\w.-]{0,39}$/,
    'A service name is a letter, then up to 39 letters, digits, or . _ -',
    service,
  )
    .refine(
      (all) => Object.keys(all).length <= MAX_SERVICES,
      `There can be at most ${MAX_SERVICES} services.`,
    )
    .describe('Long-running commands, by name. They start after setup.'),
  ports: z.array(portSchema).max(MAX_PORTS).describe("Ports to expose beside the services' own."),
  env: named(
    /^[A-Za-z_]\w*$/,
    'A variable name has letters, digits and _, and starts with no digit.',
    text,
  ).describe('Environment variables for setup, services, terminals and commands.'),
  copy: z.array(projectPath).max(1000).describe('Ignored files and folders to bring into a private clone.'),
  network: z
    .enum(NETWORK_MODES, 'The network mode is offline, online or none.')
    .describe('offline: only during setup. online: always. none: never, and no port is exposed.'),
  check: text.trim().describe('Tests the project.'),
};

/** Settings as they are approved, stored and run. */
export const settingsSchema = z.strictObject({
  ...common,
  /** `null` is the default image. */
  image: imageName.nullable(),
  containerfile: z.strictObject({ path: projectPath, contents: text }).nullable(),
});

export type Settings = z.infer<typeof settingsSchema>;

export const berthJsonSchema = z
  .strictObject({
    $schema: z.string(),
    image: imageName.describe('The image to run in.'),
    containerfile: projectPath.describe('A Containerfile to build the image from, in place of "image".'),
    ...common,
  })
  .partial()
  .refine((file) => !(file.image && file.containerfile), {
    path: ['containerfile'],
    error: 'Give "image" or "containerfile", not both.',
  });

export const NO_SETTINGS: Settings = {
  image: null,
  containerfile: null,
  setup: '',
  services: {},
  ports: [],
  env: {},
  copy: [],
  network: 'offline',
  check: '',
};

export function configuredPorts({ services, ports }: Settings): number[] {
  return [...new Set([...Object.values(services).flatMap(({ port }) => port ?? []), ...ports])];
}

/** For editors. scripts/schema.mjs writes it to resources/berth.schema.json. */
export const jsonSchema = () => ({
  title: 'berth.json',
  ...z.toJSONSchema(berthJsonSchema),
  allowComments: true,
  allowTrailingCommas: true,
});
