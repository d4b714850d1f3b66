import { tryGit } from './host.ts';

/** One `filter.NAME` section of the user's git settings. */
export interface Filter {
  clean?: string;
  smudge?: string;
  process?: string;
  /** The settings files that have a part of it. */
  files: string[];
}

export type Filters = Map<string, Filter>;

export const LFS = 'lfs';

/** Reads `git config --null --show-origin --get-regexp`. */
export function parseFilters(listed: string): Filters {
  const filters: Filters = new Map();
  const fields = listed.split('\0').values();
  for (const origin of fields) {
    const [, name, key, value] = /^filter\.([^\n]+)\.(\w+)\n(.*)$/s.exec(fields.next().value ?? '') ?? [];
    if (!name || !key) continue;
    const known = filters.get(name);
    const files = [...(known?.files ?? []), ...(origin.startsWith('file:') ? [origin.slice(5)] : [])];
    filters.set(name, { ...known, [key]: value, files });
  }
  for (const [name, { clean, smudge, process }] of filters)
    if (!clean && !smudge && !process) filters.delete(name);
  return filters;
}

export async function readFilters(root: string): Promise<Filters> {
  const keys = String.raw`^filter\..*\.(clean|smudge|process)$`;
  const { stdout } = await tryGit(root, ['config', '--null', '--show-origin', '--get-regexp', keys]);
  return parseFilters(stdout.toString());
}

const SECRECY =
  /crypt|cipher|secre[tc]|vault|strongbox|redact|passw|credential|openssl|(?<![a-z])(sops|r?age|agecrypt|gpg2?|enc|tokens?)(?![a-z])/i;

/** Whether a filter keeps secrets out of the repository. git has no word for that, so its name and commands tell. */
export const guardsSecrets = (name: string, filter?: Filter): boolean =>
  name !== LFS &&
  // The folders on the way to a program say nothing about it.
  SECRECY.test(
    [name, filter?.clean, filter?.smudge, filter?.process].join(' ').replace(/[^\s"']*[\\/]/g, ''),
  );

/** The variable that names the folder in which filters run. */
export const FILTER_FOLDER = 'BERTH_FILTER_FOLDER';

/**
 * Options that make each filter run in `$BERTH_FILTER_FOLDER`, whichever working tree git takes its attributes from.
 * A filter that guards secrets must succeed: otherwise git would store the plain text, with only a warning.
 * With `refused`, some do not run at all, and none of the others may fail.
 */
export function filterOptions(filters: Filters, refused?: (filter: Filter) => boolean): string[] {
  return [...filters].flatMap(([name, filter]) => {
    const place = (command: string) =>
      refused?.(filter)
        ? 'false'
        : `unset GIT_INDEX_FILE GIT_OBJECT_DIRECTORY; export GIT_WORK_TREE="$BERTH_WORK_TREE"; cd "$${FILTER_FOLDER}" || exit; ${command}`;
    const settings = filter.process
      ? [`process=${place(filter.process)}`]
      : [`clean=${place(filter.clean || 'cat')}`, `smudge=${place(filter.smudge || 'cat')}`];
    if (name === LFS || refused || guardsSecrets(name, filter)) settings.push('required=true');
    return settings.flatMap((setting) => ['-c', `filter.${name}.${setting}`]);
  });
}
