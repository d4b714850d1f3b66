import type { AgentContext, ContentBlock, SessionUpdate, StopReason } from '@agentclientprotocol/sdk';
import type { Chat } from '../../chat/chat.ts';
import { clip } from '../../common/clip.ts';
import { BerthError, messageOf } from '../../common/errors.ts';
import type { Memory } from '../../model/chat.ts';
import type { Settings } from '../../model/settings.ts';
import { Refusal } from '../model/http.ts';
import { type Reply, streamReply } from '../model/reply.ts';
import { contextOf } from '../model/servers.ts';
import type { Model } from '../models.ts';
import { argumentsOf, makeCall } from './calls.ts';
import { projectNotes, systemPrompt, TOOL_DEFINITIONS } from './instructions.ts';
import { LoopWatch } from './loops.ts';
import { BYTES_PER_TOKEN, compact, current, type Picture, sizeOf, tokensIn, toPrompt } from './memory.ts';
import type { ToolNeeds } from './tools/tool.ts';

const MAX_STEPS = 200;
/** Shares of the context. */
const REPLY_SHARE = 0.25;
const MAX_REPLY_TOKENS = 8192;
const NOTES_SHARE = 0.12;
/** Shares of what is left for the conversation. */
const RESULT_SHARE = 0.4;
const MAX_RESULT_CHARS = 32_000;
const MIN_BUDGET_TOKENS = 250;
/** It differs by model, from under 300 to over 1,500. */
const TOKENS_PER_PICTURE = 800;
/** After the server says that a prompt is too long. */
const SHRINK = 0.6;
const OVERFLOW = /context (length|size|window)|too (long|many tokens)|maximum.*tokens/i;

/** Ollama and llama.cpp say it with status 500, which they also give for any other failure. */
const refusesPictures = ({ status, said }: Refusal) =>
  [400, 413, 415, 422].includes(status) || /image|vision|multimodal/i.test(said);

export interface Job {
  reach: ToolNeeds;
  chat: Chat;
  model: Model;
  settings: Settings;
}

/** One turn of the built-in agent: ask the model, make its calls, and again until it has none. */
export class AgentLoop {
  #memories: Memory[] = [];
  /** Pictures go with this turn only, and are never stored in the history. */
  readonly #pictures = new Map<Memory, Picture[]>();
  readonly #loops = new LoopWatch();
  #system = '';
  #budget = 0;
  #said = '';
  #blind = false;

  constructor(
    private readonly job: Job,
    private readonly client: AgentContext,
    private readonly signal: AbortSignal,
  ) {}

  #tell = (update: SessionUpdate) =>
    this.client.notify('session/update', { sessionId: this.job.reach.id, update });

  #notice(title: string, description?: string) {
    return this.#tell({ sessionUpdate: 'notice', severity: 'info', title, description });
  }

  #remember(memory: Memory, pictures: Picture[] = []): void {
    this.job.chat.remember(this.job.reach.id, memory);
    this.#memories.push(memory);
    if (pictures.length > 0 && !this.#blind) this.#pictures.set(memory, pictures);
  }

  /** The first block is the message, and further text goes with this turn only. With no block it carries on. */
  async run(blocks: ContentBlock[]): Promise<StopReason> {
    this.#memories = this.job.chat.memories(this.job.reach.id);
    const [text, ...context] = blocks.flatMap((block) => (block.type === 'text' ? block.text : []));
    const pictures = blocks.flatMap((block) =>
      block.type === 'image' ? { mediaType: block.mimeType, data: block.data } : [],
    );
    if (text !== undefined)
      this.#remember({ role: 'user', text, context: context.join('\n\n') || undefined }, pictures);
    else if (this.#memories.at(-1)?.role === 'assistant' && !('call' in (this.#memories.at(-1) ?? {})))
      this.#remember({ role: 'note', text: 'Carry on.' });
    this.#memories = current(this.#memories);
    try {
      await this.#prepare();
      for (let step = 0; step < MAX_STEPS; step++) {
        const stop = await this.#step();
        if (stop) return stop;
      }
      return 'max_turn_requests';
    } catch (error) {
      if (!this.signal.aborted) throw error;
      if (this.#said.trim()) this.#remember({ role: 'assistant', text: this.#said });
      this.#remember({ role: 'note', text: 'The user stopped that turn.' });
      return 'cancelled';
    }
  }

  async #prepare(): Promise<void> {
    const { model, reach, settings } = this.job;
    const context = await contextOf(model, this.signal);
    if (model.context && context < model.context)
      await this.#notice(`The server gives this model ${context} tokens of context, so Berth keeps to that.`);
    this.#system = systemPrompt(settings);
    const notes = await projectNotes(reach.handle).catch((error) =>
      this.#notice(`AGENTS.md was not read. ${messageOf(error)}`),
    );
    if (notes) {
      const text = clip(notes.text, Math.floor(context * NOTES_SHARE * BYTES_PER_TOKEN), 1);
      this.#system += `\n\nThe project's ${notes.name} says:\n${text}`;
      if (text !== notes.text)
        await this.#notice(`Only the start of ${notes.name} fits the model's context.`);
    }
    const fixed = tokensIn(this.#system + JSON.stringify(TOOL_DEFINITIONS));
    this.#budget = Math.max(
      MIN_BUDGET_TOKENS,
      context - Math.min(MAX_REPLY_TOKENS, context * REPLY_SHARE) - fixed,
    );
  }

  async #fit(): Promise<void> {
    const pictures = this.#memories.flatMap((memory) => this.#pictures.get(memory) ?? []).length;
    const fitted = compact(
      this.#memories,
      Math.max(MIN_BUDGET_TOKENS, this.#budget - pictures * TOKENS_PER_PICTURE),
    );
    if (!fitted) return;
    const [request, kept] = [this.#memories, fitted].map((all) =>
      all.findLast(({ role }) => role === 'user'),
    );
    const own = request && this.#pictures.get(request);
    if (own && kept) this.#pictures.set(kept, own);
    const sizes = `from about ${sizeOf(this.#memories)} tokens to ${sizeOf(fitted)}`;
    this.#memories = fitted;
    this.job.chat.add(this.job.reach.id, { kind: 'recap', memories: fitted });
    const cut =
      JSON.stringify(request) !== JSON.stringify(kept) ? ' Part of your message had to be left out.' : '';
    await this.#notice(
      `History compacted to fit the model's context, ${sizes}.${cut}`,
      fitted.find(({ role }) => role === 'digest')?.text,
    );
  }

  async #ask(): Promise<Reply> {
    await this.#fit();
    this.#said = '';
    const pictures = new Map(
      this.#memories.map((memory, index) => [index, this.#pictures.get(memory) ?? []]),
    );
    try {
      return await streamReply(this.job.model, {
        prompt: toPrompt(this.#system, this.#memories, pictures),
        tools: TOOL_DEFINITIONS,
        signal: this.signal,
        onPiece: ({ kind, text }) => {
          if (kind === 'text') this.#said += text;
          const sessionUpdate = kind === 'text' ? 'agent_message_chunk' : 'agent_thought_chunk';
          return this.#tell({ sessionUpdate, content: { type: 'text', text } });
        },
      });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const smaller = Math.min(this.#budget, sizeOf(this.#memories)) * SHRINK;
      // A limit on tokens per minute is worded much like one on the context.
      if (error.status !== 429 && OVERFLOW.test(error.said) && smaller >= MIN_BUDGET_TOKENS)
        this.#budget = smaller;
      else if ([...pictures.values()].flat().length > 0 && refusesPictures(error)) {
        this.#pictures.clear();
        this.#blind = true;
        this.#remember({ role: 'note', text: 'You cannot see pictures.' });
        await this.#notice('The model refused the picture, so it goes on without.', error.said);
      } else throw error;
      return this.#ask();
    }
  }

  async #step(): Promise<StopReason | null> {
    const { calls, cutOff } = await this.#ask();
    let text = this.#said.trim();
    this.#said = '';
    if (calls.length === 0) {
      if (text) this.#remember({ role: 'assistant', text });
      // A model that has done the work may have nothing to add.
      else if (!cutOff && this.#memories.at(-1)?.role !== 'assistant')
        throw new BerthError('failed', 'The model gave an empty reply.', {
          fix: 'Retry, or test the model in Settings.',
        });
      return cutOff ? 'max_tokens' : 'end_turn';
    }
    const maxChars = Math.floor(Math.min(MAX_RESULT_CHARS, this.#budget * RESULT_SHARE * BYTES_PER_TOKEN));
    const caller = {
      reach: this.job.reach,
      client: this.client,
      signal: this.signal,
      maxChars,
      tell: this.#tell,
    };
    for (const call of calls) {
      const broken = cutOff && call === calls.at(-1);
      const outcome = await makeCall(call, broken, caller);
      const input = (!broken && argumentsOf(call)) || {};
      const verdict = this.#loops.note([call.name, input], outcome.text);
      const result =
        outcome.text +
        (verdict === 'fine' ? '' : '\n[You keep repeating this. Do something else, or answer the user.]');
      const name = call.name.replace(/[^\w-]/g, '').slice(0, 64) || 'unknown';
      this.#remember(
        { role: 'assistant', text, call: { name, input, result } },
        outcome.picture && [outcome.picture],
      );
      text = '';
      this.signal.throwIfAborted();
      if (verdict === 'stop')
        throw new BerthError('failed', 'The model kept repeating the same calls, so Berth stopped it.', {
          fix: 'Tell it what to do differently, or choose a stronger model.',
        });
    }
    return null;
  }
}
