import { z } from 'zod';

export const NETWORK_MODES = ['offline', 'online', 'none'] as const;
export type NetworkMode = (typeof NETWORK_MODES)[number];

const MAX_SERVICES = 32;
const MAX_COMPANIONS = 16;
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
  waitFor: z.array(portSchema).max(MAX_PORTS).optional().describe('Ports that must answer before it starts.'),
});

export type Service = z.infer<typeof service>;

const named = <Value extends z.ZodType>(name: RegExp, rule: string, value: Value) =>
  z.record(z.string().regex(name), value, {
    error: (issue) => (issue.code === 'invalid_key' ? rule : undefined),
  });

const variables = named(
  /^[A-Za-z_]\w*$/,
  'A variable name has letters, digits and _, and starts with no digit.',
  text,
);

export const companionSchema = z.strictObject({
  image: imageName.describe('The image to run, such as postgres:17.'),
  port: portSchema.optional().describe('The port that it listens on. Services and `migrate` wait for it.'),
  forward: named(/^[1-9]\d{0,4}$/, PORT_RULE, portSchema)
    .optional()
    .describe('Further ports of localhost that lead to one of its own, as { "5433": 5432 }.'),
  env: variables.optional().describe('Its environment variables.'),
  command: z.array(text).max(200).optional().describe("Arguments in place of the image's own."),
  entrypoint: z.array(text).max(200).optional().describe("A program in place of the image's own."),
  data: z
    .array(text.regex(/^\/[^/]/, 'This must be a full path in the companion, such as /data.'))
    .max(16)
    .optional()
    .describe('Folders to keep, beside the volumes that its image declares.'),
});

export type Companion = z.infer<typeof companionSchema>;

/** A companion's name is a host name, and the name of its log. */
export const COMPANION_NAME = /^(?!(localhost|berth|setup|migrate|browser)$)[A-Za-z0-9][\w.-]{0,39}$/;

const companions = named(
  COMPANION_NAME,
  'A companion name has up to 40 letters, digits, or . _ - and is not localhost, berth, setup, migrate or browser.',
  companionSchema,
)
  .refine(
    (all) => Object.keys(all).length <= MAX_COMPANIONS,
    `There can be at most ${MAX_COMPANIONS} companions.`,
  )
  .refine((all) => {
    const ports = Object.values(all).flatMap(companionPorts);
    return new Set(ports).size === ports.length;
  }, "Companions share the sandbox's localhost, so each needs a port of its own.");

export function companionPorts({ port, forward = {} }: Companion): number[] {
  return [...(port ? [port] : []), ...Object.keys(forward).map(Number)];
}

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
  env: variables.describe('Environment variables for setup, services, terminals and commands.'),
  copy: z.array(projectPath).max(1000).describe('Ignored files and folders to bring into a private clone.'),
  companions: companions.describe('Containers beside the sandbox, such as a database, by host name.'),
  migrate: text
    .trim()
    .describe('Prepares the data. It runs once per new session, when the companions answer.'),
  private: z
    .array(
      projectPath.regex(
        /^(?!(\.\/*)*$)(?!(.*\/)?\.[gG][iI][tT](\/|$)).*[^/]$/,
        'This must be a folder inside the project, outside .git, with no / at its end.',
      ),
    )
    .max(100)
    .describe("Further folders that are the session's own and sealed, as node_modules is."),
  network: z
    .enum(NETWORK_MODES, 'The network mode is offline, online or none.')
    .describe('offline: only during setup. online: always. none: never, and no port is exposed.'),
  check: text.trim().describe('Tests the project.'),
};

const MEMORY_RULE = 'Memory is a number of GB from 0.1 to 1024.';
const memory = z.number(MEMORY_RULE).min(0.1, MEMORY_RULE).max(1024, MEMORY_RULE);

/** Settings as they are approved, stored and run. */
export const settingsSchema = z.strictObject({
  ...common,
  /** In GB. `null` leaves it to Berth. */
  memory: memory.nullable(),
  /** `null` is the default image. */
  image: imageName.nullable(),
  containerfile: z
    .strictObject({ path: projectPath, contents: text, context: projectPath.optional() })
    .nullable(),
});

export type Settings = z.infer<typeof settingsSchema>;

export const berthJsonSchema = z
  .strictObject({
    $schema: z.string(),
    image: imageName.describe('The image to run in.'),
    containerfile: projectPath.describe('A Containerfile to build the image from, in place of "image".'),
    memory: memory.describe('The most memory that the sandbox may use, in GB.'),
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
  companions: {},
  migrate: '',
  private: [],
  memory: null,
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

/** The shape alone, for stored settings. Options of the command line can take them past what a file may ask for. */
export const storedSettingsSchema = z.object({
  image: z.string().nullable(),
  containerfile: z
    .object({ path: z.string(), contents: z.string(), context: z.string().optional() })
    .nullable(),
  setup: z.string(),
  services: z.record(z.string(), z.object({ command: z.string() })),
  ports: z.array(z.number()),
  env: z.record(z.string(), z.string()),
  copy: z.array(z.string()),
  companions: z.record(z.string(), z.object({ image: z.string() })),
  migrate: z.string(),
  private: z.array(z.string()),
  memory: z.number().nullable(),
  network: z.enum(NETWORK_MODES),
  check: z.string(),
});

/** Typed as all of `Settings`, whose services and companions have optional parts beside those that are checked. */
export const storedSettings: z.ZodType<Settings> = storedSettingsSchema;

export type SettingName = keyof Settings;

const SETTING_NAMES = Object.keys(NO_SETTINGS) as SettingName[];

const canonical = (value: unknown) =>
  JSON.stringify(value, (_, each) =>
    each && typeof each === 'object' && !Array.isArray(each)
      ? Object.fromEntries(Object.entries(each).sort(byKey))
      : each,
  );

const byKey = ([a]: [string, unknown], [b]: [string, unknown]) => (a < b ? -1 : 1);

export function differences(a: Settings, b: Settings): SettingName[] {
  return SETTING_NAMES.filter((name) => canonical(a[name]) !== canonical(b[name]));
}

/** What the project's files proposed when the user last approved, and what they approved, with their edits. */
export interface Approval {
  proposed: Settings;
  approved: Settings;
}
