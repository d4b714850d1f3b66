import type { ContentBlock } from '@agentclientprotocol/sdk';
import type { Attachments } from '../chat/attachments.ts';
import { pathInside } from '../chat/attachments.ts';
import { clip } from '../common/clip.ts';
import { messageOf } from '../common/errors.ts';
import { decodeText } from '../files/text.ts';
import type { Memory } from '../model/chat.ts';
import type { Message } from '../model/message.ts';
import type { Reference } from '../model/references.ts';
import type { Handle } from '../sandbox/handle.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { readWorkspaceFile } from '../sandbox/workspaceFiles.ts';

/** Of a mentioned or attached file. The agent can read the rest. */
const MAX_QUOTED_CHARS = 12_000;
const MAX_RETOLD_CHARS = 16_000;

/** In a fence that the text cannot close. */
function quote(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}\n${text}\n${fence}`;
}

function quoteFile(bytes: Buffer): string {
  const text = decodeText(bytes)?.text;
  return text === undefined ? 'It is not text.' : quote(clip(text, MAX_QUOTED_CHARS, 1));
}

async function describe(reference: Reference, handle: Handle): Promise<string> {
  const lines = (...parts: (string | false | undefined)[]) => parts.filter(Boolean).join('\n');
  switch (reference.kind) {
    case 'file':
      return `The file ${reference.path}:\n${await readWorkspaceFile(handle, reference.path).then(quoteFile, messageOf)}`;
    case 'code':
      return `Selected in ${reference.path}, lines ${reference.startLine}-${reference.endLine}:\n${quote(reference.text)}`;
    case 'comment': {
      const line = `${reference.side === 'old' ? 'removed ' : ''}line ${reference.line}`;
      return `Review comment on ${reference.path}, ${line}:\n${quote(reference.code)}\n${reference.comment}`;
    }
    case 'element': {
      const { route, selector, component, source, snippet } = reference;
      const facts = lines(
        `Route: ${route}`,
        `Selector: ${selector}`,
        component && `Component: ${component}`,
        source && `Source: ${source}`,
        snippet,
      );
      return `The element picked in the preview:\n${quote(facts)}`;
    }
    case 'output':
      return `Output selected in ${reference.from}:\n${quote(reference.text)}`;
    case 'error': {
      const { message, route, clicks, logs } = reference;
      const facts = lines(
        message,
        `Route: ${route}`,
        clicks.length > 0 && `Last clicks: ${clicks.join(', ')}`,
        logs && `Server log:\n${logs}`,
      );
      return `An error in the previewed page:\n${quote(facts)}`;
    }
  }
}

/** The part of a message that stays in the conversation. */
export function textForHistory({ text, page, attachments, options }: Message): string {
  return [
    text || 'See what follows.',
    options.instruction,
    page && `[Preview shows ${page.route} at ${page.width}x${page.height}]`,
    ...attachments.map((each) => `[Attached: ${pathInside(each)}]`),
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** A message as ACP blocks: the lasting text, then what goes with this turn only. */
export async function toBlocks(
  { id, handle }: Sandbox,
  attachments: Attachments,
  message: Message,
  takesImages: boolean,
): Promise<ContentBlock[]> {
  const texts = [textForHistory(message)];
  for (const reference of message.references) texts.push(await describe(reference, handle));
  const images: ContentBlock[] = [];
  for (const attachment of message.attachments) {
    const bytes = await attachments.read(id, attachment.id);
    await handle.call('attachment.place', { file: pathInside(attachment) }, { body: bytes });
    if (!attachment.image) texts.push(`The attachment ${attachment.name}:\n${quoteFile(bytes)}`);
    else if (takesImages)
      images.push({ type: 'image', mimeType: attachment.image, data: bytes.toString('base64') });
  }
  return [...texts.map((text): ContentBlock => ({ type: 'text', text })), ...images];
}

/** The conversation so far, for an agent that was not there. */
export function historyAsPrompt(memories: Memory[]): ContentBlock[] {
  const speaker = { user: 'User', assistant: 'Agent', note: 'Note', digest: 'Earlier' };
  const told = memories.filter(({ text }) => text).map(({ role, text }) => `${speaker[role]}: ${text}`);
  const text = `The conversation so far:\n${quote(clip(told.join('\n\n'), MAX_RETOLD_CHARS, 0.2))}`;
  return told.length > 0 ? [{ type: 'text', text }] : [];
}
