import path from 'node:path';
import { z } from 'zod';
import { ATTACHMENTS_INSIDE } from '../../../chat/attachments.ts';
import { clip, GAP } from '../../../common/clip.ts';
import { BerthError, problemOf } from '../../../common/errors.ts';
import { sha256 } from '../../../common/hash.ts';
import { SKIPPED_FOLDERS } from '../../../common/skippedFolders.ts';
import { decodeText, encodeEdit } from '../../../files/text.ts';
import { imageType } from '../../../model/artifact.ts';
import { MAX_ATTACHMENT_BYTES } from '../../../model/chatLimits.ts';
import { WORKSPACE } from '../../../protocol/layout.ts';
import { listFolder, readWorkspaceFile, writeWorkspaceFile } from '../../../sandbox/workspaceFiles.ts';
import { loose, type Outcome, type ToolContext, tool } from './tool.ts';

const MAX_LISTED = 200;
const MAX_LIST_DEPTH = 3;
export const relativeToWorkspace = (name: string): string =>
  path.posix.relative(WORKSPACE, path.posix.resolve(WORKSPACE, name)) || '.';

const withLf = (text: string) => text.replace(/\r\n?/g, '\n');

export function readBytes({ id, handle, attachments }: ToolContext, name: string): Promise<Buffer> {
  return name.startsWith(`${ATTACHMENTS_INSIDE}/`)
    ? attachments.read(id, path.posix.basename(path.posix.dirname(name)))
    : readWorkspaceFile(handle, name);
}

export function textOf(bytes: Buffer, name: string) {
  const decoded = decodeText(bytes);
  if (!decoded) throw new BerthError('invalid', `${name} is not text.`);
  return decoded;
}

const stale = (name: string) =>
  new BerthError('stale', `${name} has changed since you read it, so nothing was written. Read it again.`);

async function save(
  context: ToolContext,
  name: string,
  old: Buffer | null,
  change: (text: string) => string,
): Promise<Outcome> {
  const relativePath = relativeToWorkspace(name);
  const [hash, seen] = [old && sha256(old), context.seen.get(relativePath)];
  if (hash && seen && hash !== seen) throw stale(relativePath);
  const before = old && textOf(old, relativePath);
  const newText = change(before?.text ?? '');
  if (newText.includes(GAP) && !before?.text.includes(GAP))
    throw new BerthError('invalid', `"${GAP}" stands for text that you did not see. Nothing was written.`);
  const bytes = old ? encodeEdit(old, newText, before?.encoding) : Buffer.from(newText);
  context.signal.throwIfAborted();
  await writeWorkspaceFile(context.handle, name, bytes, hash).catch((error) => {
    throw problemOf(error).code === 'stale' ? stale(relativePath) : error;
  });
  context.seen.set(relativePath, sha256(bytes));
  return {
    text: `${old ? 'Changed' : 'Created'} ${relativePath}.`,
    shown: {
      type: 'diff',
      path: path.posix.resolve(WORKSPACE, name),
      oldText: before?.text,
      newText: withLf(newText),
    },
  };
}

/** Where the text would match but for spaces, which is the usual slip. */
function nearMiss(text: string, wanted: string): string {
  const wantedLines = wanted.trim().split('\n');
  const lines = text.split('\n');
  const at = lines.findIndex((line) => line.trim() && line.trim() === wantedLines[0]?.trim());
  if (at < 0) return 'Read the file and copy the text exactly.';
  return `From line ${at + 1} the file has:\n${lines.slice(at, at + wantedLines.length).join('\n')}`;
}

export const fileTools = {
  read: tool({
    description: 'Read a file, from a line if given.',
    kind: 'read',
    input: z.object({ path: z.string(), line: loose(z.number()).optional() }),
    title: (input) => `Read ${relativeToWorkspace(input.path)}`,
    async run(input, context) {
      const bytes = await readBytes(context, input.path);
      const mediaType = bytes.length <= MAX_ATTACHMENT_BYTES && imageType(bytes);
      if (mediaType)
        return { text: 'It is a picture.', picture: { mediaType, data: bytes.toString('base64') } };
      const lines = textOf(bytes, input.path).text.split('\n');
      context.seen.set(relativeToWorkspace(input.path), sha256(bytes));
      const first = Math.max(1, Math.floor(input.line ?? 1));
      if (first > lines.length) throw new BerthError('invalid', `The file has ${lines.length} lines.`);
      const room = context.maxChars - 100;
      let last = first;
      for (let size = lines[first - 1]?.length ?? 0; last < lines.length; last++)
        if ((size += 1 + (lines[last]?.length ?? 0)) > room) break;
      const text = clip(lines.slice(first - 1, last).join('\n'), room) || '[The file is empty]';
      const more = `\n[Lines ${first}-${last} of ${lines.length}. Read on from line ${last + 1}.]`;
      return { text: last < lines.length ? text + more : text };
    },
  }),

  list: tool({
    description: 'List the files below a folder.',
    kind: 'search',
    input: z.object({ path: z.string().optional() }),
    title: (input) => `List ${relativeToWorkspace(input.path ?? '.').replace(/^\.$/, 'the project')}`,
    async run(input, { handle, maxChars }) {
      const root = input.path || '.';
      const found: string[] = [];
      const folders = [{ relativePath: '', depth: 1 }];
      for (const { relativePath, depth } of folders) {
        const entries = await listFolder(handle, path.posix.join(root, relativePath));
        const names = entries.map(({ name, folder }) => relativePath + name + (folder ? '/' : ''));
        const all = [...found, ...names];
        if (relativePath && (all.length > MAX_LISTED || all.join('\n').length > maxChars)) continue;
        for (const name of names) found.push(name);
        for (const { name, folder, link } of depth < MAX_LIST_DEPTH ? entries.slice(0, MAX_LISTED) : [])
          if (folder && !link && !SKIPPED_FOLDERS.listingForAgent.includes(name))
            folders.push({ relativePath: `${relativePath}${name}/`, depth: depth + 1 });
      }
      return { text: found.sort().join('\n') || 'The folder is empty.' };
    },
  }),

  edit: tool({
    description: 'Replace text in a file. "old" must match exactly, and only once unless "all" is true.',
    kind: 'edit',
    input: z.object({
      path: z.string(),
      old: z.string(),
      new: z.string(),
      all: loose(z.boolean()).optional(),
    }),
    title: (input) => `Edit ${relativeToWorkspace(input.path)}`,
    run: async (input, context) =>
      save(context, input.path, await readWorkspaceFile(context.handle, input.path), (text) => {
        const old = withLf(input.old);
        if (!old && text) throw new BerthError('invalid', '"old" is empty. Give the text to replace.');
        if (old === withLf(input.new)) throw new BerthError('invalid', '"old" and "new" are the same.');
        const at = text.indexOf(old);
        if (at < 0) throw new BerthError('invalid', `"old" is not in the file. ${nearMiss(text, old)}`);
        if (old && !input.all && text.includes(old, at + 1))
          throw new BerthError(
            'invalid',
            '"old" is in the file more than once. Give more of the text around it.',
          );
        return text.replaceAll(old, () => withLf(input.new));
      }),
  }),

  write: tool({
    description: 'Create a file, or replace all of one that you have read.',
    kind: 'edit',
    input: z.object({ path: z.string(), content: z.string() }),
    title: (input) => `Write ${relativeToWorkspace(input.path)}`,
    async run(input, context) {
      const old = await readWorkspaceFile(context.handle, input.path).catch((error) => {
        if (problemOf(error).code !== 'not-found') throw error;
        return null;
      });
      if (old?.length && !context.seen.has(relativeToWorkspace(input.path)))
        throw new BerthError('stale', `${input.path} exists. Read it before you replace it.`);
      return save(context, input.path, old, () => input.content);
    },
  }),
};
