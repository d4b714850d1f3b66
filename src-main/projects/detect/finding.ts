import path from 'node:path';
import { messageOf } from '../../common/errors.ts';
import { portSchema, type Service, type Settings } from '../../model/settings.ts';
import type { Layout } from '../layout.ts';
import { readProjectHead } from '../projectFile.ts';

/** Something in a project's files that Berth does not follow. */
export interface Note {
  file: string;
  text: string;
}

/** What a detector looks at, and where it says what it left out. */
export interface Project {
  root: string;
  layout: Layout;
  notes: Note[];
}

export interface FoundService extends Service {
  /** It takes any port from $PORT, after this is added to its command. */
  movable?: string;
}

/** What one part of a project needs. */
export interface Finding {
  /** The file that it comes from. */
  file: string;
  /** Where the default image will not do. */
  runtime?: { kind: 'node' | 'python' | 'go' | 'rust' | 'ruby'; image: string | null; file: string };
  /** Commands that install a package manager, and those that then install the dependencies. */
  tools?: string[];
  install?: string[];
  /** The file that decided those, if it is another. */
  installFile?: string;
  services?: Record<string, FoundService>;
  migrate?: string;
  check?: string;
}

/** Settings that a file states outright. */
export interface Statement {
  file: string;
  settings: Partial<Settings>;
}

export const at = (folder: string, name: string): string => path.posix.join(folder, name);

export const has = ({ layout }: Project, folder: string, name: string): boolean => {
  const file = at(folder, name);
  return layout.get(path.posix.dirname(file).replace(/^\.$/, ''))?.has(path.posix.basename(file)) ?? false;
};

/** The start of a file that only gives a hint, or '' if it cannot be read. */
export const peek = ({ root }: Project, folder: string, name: string): Promise<string> =>
  readProjectHead(root, at(folder, name)).catch(() => '');

/** A file that Berth can do without must not keep the project from opening. */
export async function orNote<T>(project: Project, file: string, read: () => Promise<T>): Promise<T | null> {
  try {
    return await read();
  } catch (error) {
    project.notes.push({ file, text: `Not used. ${messageOf(error)}` });
    return null;
  }
}

export const quote = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

export const inFolder = (folder: string, command: string): string =>
  folder ? `(cd ${quote(folder.startsWith('-') ? `./${folder}` : folder)} && ${command})` : command;

export const serviceName = (folder: string): string =>
  path.posix
    .basename(folder)
    .replace(/[^\w.-]+/g, '-')
    .replace(/^[^A-Za-z]+/, '')
    .slice(0, 36) || 'web';

export const asPort = (text: unknown): number | undefined => portSchema.safeParse(Number(text)).data;

/** The port that a command names. */
export const statedPort = (command: string): number | undefined =>
  asPort(
    /(?:--port[= ]|\s-p |\bPORT=|\{PORT:-|(?:0\.0\.0\.0|localhost|127\.0\.0\.1):|runserver ) ?(\d+)/.exec(
      command,
    )?.[1],
  );

/** The port that a server's source listens on. */
export const portInSource = (source: string): number | undefined =>
  asPort(
    /(?:\bPORT\)? ?(?:\|\||\?\?|=) ?['"]?|\.listen\(|["'](?:0\.0\.0\.0|127\.0\.0\.1|\[::\])?:|\(\("[\d.]{7,9}", )(\d{4,5})\b/i.exec(
      source,
    )?.[1],
  );

/** A version from a file such as .nvmrc or .tool-versions, in `folder` or at the root. */
export async function pinnedVersion(project: Project, folder: string, files: string[], tool: string) {
  for (const place of new Set([folder, ''])) {
    for (const name of [...files, '.tool-versions']) {
      if (!has(project, place, name)) continue;
      const lines = (await peek(project, place, name))
        .split('\n')
        .map((line) => line.replace(/#.*/, '').trim());
      const version =
        name === '.tool-versions'
          ? lines.map((line) => line.split(/\s+/)).find(([first]) => first?.startsWith(tool))?.[1]
          : lines.find(Boolean);
      if (version) return { version, file: at(folder, name) };
    }
  }
  return null;
}

export const officialImage = (name: string, tag: string): string => `docker.io/library/${name}:${tag}`;
