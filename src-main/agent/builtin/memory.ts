import { clip, headline } from '../../common/clip.ts';
import type { Memory } from '../../model/chat.ts';
import type { Prompt } from '../model/reply.ts';

export interface Picture {
  mediaType: string;
  /** In base64. */
  data: string;
}

/** Code and JSON run to about 3.5 bytes a token, so this errs on the safe side for them and for prose. */
export const BYTES_PER_TOKEN = 3;
/** Roles, ids and the template's own marks. */
const TOKENS_PER_MEMORY = 24;
/** Compacting to well below the limit keeps the prompt's start, and so the server's cache, for many steps. */
const COMPACT_TO = 0.65;
const DIGEST_SHARE = 0.15;
const SHORT_CHARS = 240;
const LINE_CHARS = 160;

export const tokensIn = (text: string): number => Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);

function tokensOf(memory: Memory): number {
  const call = memory.role === 'assistant' ? memory.call : undefined;
  const more = memory.role === 'user' ? memory.context : call && JSON.stringify(call.input) + call.result;
  return TOKENS_PER_MEMORY + tokensIn(memory.text + (more ?? ''));
}

export const sizeOf = (memories: Memory[]): number => memories.reduce((sum, each) => sum + tokensOf(each), 0);

/** Drops what was pointed at in earlier turns. */
export function current(memories: Memory[]): Memory[] {
  const latest = memories.findLast(({ role }) => role === 'user');
  return memories.map((each) =>
    each.role === 'user' && each !== latest ? { role: 'user', text: each.text } : each,
  );
}

function shorten(memory: Memory, chars: number): Memory {
  const text = clip(memory.text, chars);
  if (memory.role === 'user')
    return { ...memory, text, context: memory.context && clip(memory.context, chars) };
  if (memory.role !== 'assistant' || !memory.call) return { ...memory, text };
  const input = Object.entries(memory.call.input).map(([name, value]) => {
    const whole = typeof value === 'string' ? value : JSON.stringify(value);
    return [name, whole.length > chars ? clip(whole, chars) : value];
  });
  return {
    ...memory,
    text,
    call: { ...memory.call, input: Object.fromEntries(input), result: clip(memory.call.result, chars) },
  };
}

function lineFor(memory: Memory): string {
  if (memory.role === 'digest') return memory.text;
  if (memory.role !== 'assistant')
    return `${memory.role === 'user' ? 'User' : 'Note'}: ${headline(memory.text, LINE_CHARS)}`;
  if (!memory.call) return `You: ${headline(memory.text, LINE_CHARS)}`;
  const { name, input } = memory.call;
  return `You called ${name} ${headline(String(Object.values(input)[0] ?? ''), LINE_CHARS / 2)}`;
}

/**
 * Memories that fit a budget of tokens, or `null` if these do. Old tool output goes first, then old steps,
 * each leaving a line. The user's latest message and the last step always stay. No model is asked for a
 * summary: a small one would take minutes over it and get it wrong.
 */
export function compact(memories: Memory[], budget: number): Memory[] | null {
  let size = sizeOf(memories);
  if (size <= budget) return null;
  const target = budget * COMPACT_TO;
  const request = memories.findLastIndex(({ role }) => role === 'user');
  const isPinned = (index: number) => index === request || index === memories.length - 1;

  const shortened = memories.map((memory, index) => {
    if (size <= target || isPinned(index) || memory.role !== 'assistant' || !memory.call) return memory;
    const short = shorten(memory, SHORT_CHARS);
    size += tokensOf(short) - tokensOf(memory);
    return short;
  });
  if (size <= target) return shortened;

  const digestTokens = Math.floor(budget * DIGEST_SHARE);
  const lines: string[] = [];
  let kept = shortened.filter((memory, index) => {
    if (isPinned(index) || (size + digestTokens <= target && memory.role !== 'digest')) return true;
    size -= tokensOf(memory);
    lines.push(lineFor(memory));
    return false;
  });
  if (lines.length > 0)
    kept.unshift({ role: 'digest', text: clip(lines.join('\n'), digestTokens * BYTES_PER_TOKEN, 0.25) });

  const whole = kept;
  for (
    let chars = budget * BYTES_PER_TOKEN;
    sizeOf(kept) > budget && chars > 1;
    chars = Math.floor(chars * 0.8)
  )
    kept = whole.map((memory) => shorten(memory, chars));
  return kept;
}

/** Roles alternate strictly and ids have nine letters or digits, as the strictest chat templates demand. */
export function toPrompt(system: string, memories: Memory[], pictures: Map<number, Picture[]>): Prompt {
  const prompt: Prompt = [{ role: 'system', content: system }];
  function say(role: 'user' | 'assistant', text: string) {
    const last = prompt.at(-1);
    if (last?.role === 'system' && role === 'assistant') say('user', 'Carry on.');
    if (last?.role === 'tool' && role === 'user') say('assistant', 'OK.');
    const first = last?.role === role ? last.content[0] : undefined;
    if (first?.type === 'text') first.text = `${first.text}\n\n${text}`.trim();
    else prompt.push({ role, content: [{ type: 'text', text }] });
    return prompt.at(-1)?.content as unknown[];
  }
  memories.forEach((memory, index) => {
    if (memory.role === 'user') say('user', [memory.text, memory.context].filter(Boolean).join('\n\n'));
    else if (memory.role === 'note') say('user', `[${memory.text}]`);
    else if (memory.role === 'digest') say('user', `[Earlier in this conversation:\n${memory.text}]`);
    else if (!memory.call) say('assistant', memory.text);
    else {
      const { name: toolName, input, result } = memory.call;
      const toolCallId = `call${String(index).padStart(5, '0')}`;
      say('assistant', memory.text).push({ type: 'tool-call', toolCallId, toolName, input });
      prompt.push({
        role: 'tool',
        content: [{ type: 'tool-result', toolCallId, toolName, output: { type: 'text', value: result } }],
      });
    }
    // A tool's result can hold only text, so its picture follows as the user's.
    for (const { mediaType, data } of pictures.get(index) ?? [])
      say('user', memory.role === 'user' ? '' : '[The picture from that call]').push({
        type: 'file',
        mediaType,
        data: { type: 'data', data },
      });
  });
  return prompt;
}
