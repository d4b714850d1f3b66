/** A file, a folder without its contents, or a link with its target as `bytes`. */
export interface FileEntry {
  link: boolean;
  folder?: boolean;
  mode: number;
  bytes: Buffer;
}
