import { parseJson } from './http.ts';

/** A tool call as the model gave it. `input` is `undefined` where it is not whole, valid JSON. */
export interface Call {
  name: string;
  input: unknown;
}

export interface Piece {
  kind: 'text' | 'thought';
  text: string;
}

const [THINK, END_THINK] = ['<think>', '</think>'];
const TAGS = ['<tool_call>', '<function=', '[TOOL_CALLS]'];
const FENCE = '```json';
const MARKERS = [...TAGS, FENCE];
/** Enough of a JSON block to tell whether it starts as a call does. */
const TELLING_CHARS = 40;
const JSON_CALL = /^(```json)?\s*\[?\s*\{\s*"name"/;

/** How much of the text's end could be the start of a marker. */
function openEnd(text: string, markers: string[]): number {
  for (let length = Math.min(text.length, TELLING_CHARS); length > 0; length--)
    if (markers.some((marker) => marker.startsWith(text.slice(-length)))) return length;
  return 0;
}

function jsonCalls(text: string): Call[] {
  return [parseJson(text)].flat().map((value) => {
    const { name, arguments: given, parameters } = (value ?? {}) as Record<string, unknown>;
    const input = given ?? parameters;
    return {
      name: typeof name === 'string' ? name : (/"name"\s*:\s*"([^"]*)"/.exec(text)?.[1] ?? ''),
      input: typeof input === 'string' ? parseJson(input) : input,
    };
  });
}

/** Qwen's form: `<function=read><parameter=path>a.js</parameter></function>`. */
function functionCall(block: string): Call {
  const name = block.split('>', 1)[0] ?? '';
  const parts = block.split('<parameter=').slice(1);
  if (![block.includes('</function>'), ...parts.map((part) => part.includes('</parameter>'))].every(Boolean))
    return { name, input: undefined };
  const pairs = parts.map((part) => [
    part.split('>', 1)[0],
    part.slice(part.indexOf('>') + 1, part.lastIndexOf('</parameter>')).replace(/^\n|\n$/g, ''),
  ]);
  return { name, input: Object.fromEntries(pairs) };
}

function callsIn(held: string, tools: string[]): Call[] {
  if (/^(<tool_call>\s*)?<function=/.test(held)) return held.split('<function=').slice(1).map(functionCall);
  if (held.startsWith('<tool_call>')) {
    if (!/^<tool_call>\s*[[{]/.test(held)) return [];
    const blocks = held.split(/(?:^|<\/tool_call>\s*)<tool_call>/).slice(1);
    const body = (block: string) => {
      const end = block.lastIndexOf('</tool_call>');
      return end < 0 || parseJson(block) ? block : block.slice(0, end);
    };
    return blocks.flatMap((block) => jsonCalls(body(block)));
  }
  if (held.startsWith('[TOOL_CALLS]'))
    return jsonCalls(held.slice('[TOOL_CALLS]'.length)).filter(({ name }) => name);
  // Bare JSON may be just an answer, so it counts only if it ends the reply and is a whole call of a real tool.
  const calls = jsonCalls(held.trim().replace(/^```json|```$/g, ''));
  return calls.every(({ name, input }) => tools.includes(name) && input) ? calls : [];
}

/** Sorts streamed text into answer, reasoning and tool calls, since small models put all three there. */
export class PlainText {
  #state: 'start' | 'thinking' | 'text' | 'maybe-call' | 'call' = 'start';
  #buffer = '';

  push(chunk: string): Piece[] {
    this.#buffer += chunk;
    const pieces: Piece[] = [];
    while (this.#step(pieces));
    return pieces.filter(({ text }) => text);
  }

  #take(length: number): string {
    const taken = this.#buffer.slice(0, length);
    this.#buffer = this.#buffer.slice(length);
    return taken;
  }

  /** Says whether there may be more to do. */
  #step(pieces: Piece[]): boolean {
    switch (this.#state) {
      case 'start':
        this.#buffer = this.#buffer.trimStart();
        if (this.#buffer.startsWith(THINK)) {
          this.#take(THINK.length);
          this.#state = 'thinking';
        } else if (THINK.startsWith(this.#buffer)) return false;
        else this.#state = this.#buffer.startsWith('{') ? 'maybe-call' : 'text';
        return true;
      case 'thinking': {
        const end = this.#buffer.indexOf(END_THINK);
        const length = end < 0 ? this.#buffer.length - openEnd(this.#buffer, [END_THINK]) : end;
        pieces.push({ kind: 'thought', text: this.#take(length) });
        if (end < 0) return false;
        this.#take(END_THINK.length);
        this.#state = 'start';
        return true;
      }
      case 'text': {
        const at = Math.min(
          ...MARKERS.map((marker) => this.#buffer.indexOf(marker)).filter((index) => index >= 0),
        );
        const found = Number.isFinite(at);
        pieces.push({
          kind: 'text',
          text: this.#take(found ? at : this.#buffer.length - openEnd(this.#buffer, MARKERS)),
        });
        if (found) this.#state = this.#buffer.startsWith(FENCE) ? 'maybe-call' : 'call';
        return found;
      }
      case 'maybe-call':
        if (this.#buffer.length < TELLING_CHARS) return false;
        this.#state = JSON_CALL.test(this.#buffer.slice(0, TELLING_CHARS)) ? 'call' : 'text';
        if (this.#state === 'text') pieces.push({ kind: 'text', text: this.#take(1) });
        return true;
      case 'call':
        return false;
    }
  }

  /** What was held back: calls of these tools, or text after all. */
  end(tools: string[]): { pieces: Piece[]; calls: Call[] } {
    const calls = this.#state === 'call' || this.#state === 'maybe-call' ? callsIn(this.#buffer, tools) : [];
    const text = calls.length > 0 ? '' : this.#buffer;
    return { pieces: text ? [{ kind: this.#state === 'thinking' ? 'thought' : 'text', text }] : [], calls };
  }
}
