import type { Chat } from '../chat/chat.ts';
import type { LeftAlone } from '../model/chat.ts';

const MAX_NAMED_PATHS = 200;

/** Says in the chat what happened to some paths, if there are any. */
export function tellOfPaths(chat: Chat, id: string, text: string, paths: string[]): void {
  if (paths.length === 0) return;
  const more = paths.length > MAX_NAMED_PATHS ? [`and ${paths.length - MAX_NAMED_PATHS} more`] : [];
  chat.add(id, { kind: 'notice', text, detail: [...paths.slice(0, MAX_NAMED_PATHS), ...more].join('\n') });
}

export function reportUnrestoredFiles(
  chat: Chat,
  id: string,
  { changed, unkept, inUse = [] }: LeftAlone,
): void {
  tellOfPaths(
    chat,
    id,
    'Some files changed meanwhile, or are read-only, and were left as they are.',
    changed,
  );
  tellOfPaths(chat, id, 'Some files were never recorded, and were left as they are.', unkept);
  tellOfPaths(
    chat,
    id,
    'Some files are open in a program, and were left as they are. Close it and try again.',
    inUse,
  );
}
