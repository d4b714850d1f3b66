import { lstatSync, readdirSync, readlinkSync } from 'node:fs';

export interface OpenFile {
  pid: number;
  /** Its link in /proc, which `stat` follows to the file itself. */
  link: string;
  /** As its process sees it, one character for each byte. A deleted file keeps the path that it had. */
  path: string;
  writes: boolean;
}

/** A process may end at any moment, or belong to another user. */
function unlessGone<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

export const processIds = (): number[] => readdirSync('/proc').map(Number).filter(Boolean);

/** What a process has open, on Linux. */
export function filesOpenIn(pid: number): OpenFile[] {
  return (unlessGone(() => readdirSync(`/proc/${pid}/fd`)) ?? []).flatMap((fd) => {
    const link = `/proc/${pid}/fd/${fd}`;
    const path = unlessGone(() => readlinkSync(link, 'latin1'))?.replace(/ \(deleted\)$/, '');
    if (!path?.startsWith('/')) return [];
    // The link's own mode says how the file was opened.
    return { pid, link, path, writes: ((unlessGone(() => lstatSync(link).mode) ?? 0) & 0o200) !== 0 };
  });
}
