import path from 'node:path';
import type { Diff, SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk';
import type { Chat } from '../chat/chat.ts';
import { clip } from '../common/clip.ts';
import type { FileChange, RowOf, ToolItem } from '../model/chat.ts';
import { WORKSPACE } from '../protocol/layout.ts';

/** Longer text goes on in a new row, so that storing and drawing one stays cheap. */
const MAX_TEXT_CHARS = 50_000;
const MAX_OUTPUT_CHARS = 40_000;
const MAX_DIFF_CHARS = 100_000;
const MAX_DIFFS = 20;
const MAX_PLAN_STEPS = 100;
const MAX_LINE_CHARS = 2000;
/** The most that Linux takes as one argument, so a command is never approved unseen. */
const MAX_TITLE_CHARS = 131_072;

const STATUS = { pending: 'pending', in_progress: 'running', completed: 'done', failed: 'failed' } as const;

export const isOpen = ({ status }: ToolItem): boolean => ['pending', 'asking', 'running'].includes(status);

/** Of a large file, only the part from the first change to the last is kept. Blank lines keep its line numbers. */
function changeOf({ path: file, oldText = null, newText }: Diff): FileChange {
  const name = file.startsWith(`${WORKSPACE}/`) ? path.posix.relative(WORKSPACE, file) : file;
  if ((oldText?.length ?? 0) + newText.length <= MAX_DIFF_CHARS)
    return { path: name, before: oldText, after: newText };
  const [a, b] = [oldText?.split('\n') ?? [], newText.split('\n')];
  let [start, end] = [0, 0];
  while (start < a.length && a[start] === b[start]) start++;
  while (end < Math.min(a.length, b.length) - start && a.at(-1 - end) === b.at(-1 - end)) end++;
  const from = Math.max(0, start - 3);
  const part = (lines: string[]) =>
    '\n'.repeat(from < MAX_DIFF_CHARS ? from : 0) +
    clip(lines.slice(from, lines.length - Math.max(0, end - 3)).join('\n'), MAX_DIFF_CHARS / 2);
  return { path: clip(name, MAX_LINE_CHARS), before: oldText === null ? null : part(a), after: part(b) };
}

/** Writes one turn's ACP updates into the chat. An agent in a sandbox is not trusted, so every row is bounded. */
export class Transcript {
  /** The end of what the agent said. */
  said = '';
  readonly #tools = new Map<string, RowOf<'tool'>>();
  #streaming: RowOf<'text' | 'thought'> | undefined;
  #plan: RowOf<'plan'> | undefined;

  constructor(
    private readonly chat: Chat,
    private readonly id: string,
  ) {}

  update(update: SessionUpdate): void {
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
      case 'agent_thought_chunk':
        if (update.content.type === 'text')
          this.#stream(
            update.sessionUpdate === 'agent_message_chunk' ? 'text' : 'thought',
            update.content.text,
          );
        return;
      case 'tool_call': {
        const earlier = this.#tools.get(update.toolCallId);
        // Some agents pass on the model's ids, which may repeat.
        if (earlier && !isOpen(earlier)) this.#tools.delete(update.toolCallId);
        return void this.tool(update);
      }
      case 'tool_call_update':
        return void this.tool(update);
      case 'plan': {
        const entries = update.entries
          .slice(0, MAX_PLAN_STEPS)
          .map(({ content, status }) => ({ text: clip(content, MAX_LINE_CHARS), status }));
        this.#streaming = undefined;
        if (this.#plan) this.chat.put(this.id, Object.assign(this.#plan, { entries }));
        else this.#plan = this.chat.add(this.id, { kind: 'plan', entries });
        return;
      }
      case 'notice':
        return this.notice(update.title, update.description);
      case 'compaction_update':
        if (update.status === 'completed') this.notice("History compacted to fit the model's context.");
    }
  }

  notice(text: string, detail?: string | null): void {
    this.#streaming = undefined;
    const more = detail ? clip(detail, MAX_OUTPUT_CHARS) : undefined;
    this.chat.add(this.id, { kind: 'notice', text: clip(text, MAX_LINE_CHARS), detail: more });
  }

  #stream(kind: 'text' | 'thought', text: string): void {
    if (kind === 'text') this.said = (this.said + text).slice(-MAX_TEXT_CHARS);
    for (let at = 0; at < text.length; at += MAX_TEXT_CHARS) {
      const piece = text.slice(at, at + MAX_TEXT_CHARS);
      if (this.#streaming?.kind === kind && this.#streaming.text.length < MAX_TEXT_CHARS) {
        this.#streaming.text += piece;
        this.chat.touch(this.id, this.#streaming);
      } else if (piece.trim()) this.#streaming = this.chat.add(this.id, { kind, text: piece });
    }
  }

  /** The card of a call, made if it is new. */
  tool({ toolCallId, title, kind, status, content }: ToolCallUpdate): RowOf<'tool'> {
    const known = this.#tools.get(toolCallId);
    const item: ToolItem = known ?? {
      kind: 'tool',
      action: 'other',
      title: 'Tool',
      status: 'pending',
      output: '',
      diffs: [],
    };
    // While the user reads a question, it does not change.
    if (known && ['asking', 'denied'].includes(item.status)) return known;
    if (title) item.title = clip(title, MAX_TITLE_CHARS);
    if (kind) item.action = kind;
    if (status) item.status = STATUS[status];
    if (content) {
      const texts = content.flatMap((each) =>
        each.type === 'content' && each.content.type === 'text' ? each.content.text : [],
      );
      item.output = clip(texts.join('\n'), MAX_OUTPUT_CHARS, 0.25);
      item.diffs = content
        .filter((each) => each.type === 'diff')
        .slice(0, MAX_DIFFS)
        .map(changeOf);
    }
    if (known) {
      this.chat.touch(this.id, known);
      return known;
    }
    this.#streaming = undefined;
    const row = this.chat.add(this.id, item);
    this.#tools.set(toolCallId, row);
    return row;
  }

  /** Leaves no card that seems to be running. */
  close(): void {
    for (const row of this.#tools.values())
      if (isOpen(row)) this.chat.touch(this.id, Object.assign(row, { status: 'stopped' }));
    this.chat.flush();
  }
}
