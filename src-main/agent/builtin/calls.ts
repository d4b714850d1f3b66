import type {
  AgentContext,
  PermissionOption,
  RequestPermissionResponse,
  SessionUpdate,
  ToolCallUpdate,
} from '@agentclientprotocol/sdk';
import { clip } from '../../common/clip.ts';
import { problemOf } from '../../common/errors.ts';
import { randomId } from '../../common/hash.ts';
import type { Call } from '../model/plainText.ts';
import { TOOLS } from './instructions.ts';
import { type Outcome, type ToolNeeds, textContent } from './tools/tool.ts';

export interface Caller {
  reach: ToolNeeds;
  client: AgentContext;
  signal: AbortSignal;
  maxChars: number;
  tell(update: SessionUpdate): Promise<void>;
}

const OPTIONS: PermissionOption[] = [
  { optionId: 'allow', name: 'Allow once', kind: 'allow_once' },
  { optionId: 'deny', name: 'Deny', kind: 'reject_once' },
];

/** A call's arguments as they may be remembered. llama.cpp fails for good on a history with malformed ones. */
export function argumentsOf({ input }: Call): Record<string, unknown> | null {
  if (typeof input !== 'object' || input === null || Array.isArray(input)) return null;
  return Object.fromEntries(Object.entries(input).filter(([, value]) => value !== null));
}

function check(call: Call, cutOff: boolean) {
  const tool = TOOLS.get(call.name);
  const given = argumentsOf(call);
  // Some servers close cut-off JSON themselves, so that it parses proves nothing.
  if (cutOff) return 'The call was cut off, so nothing was done. Do it in smaller pieces.';
  if (!given) return 'The arguments were not valid JSON, so nothing was done. Make the call again.';
  if (!tool) return `There is no such tool. The tools are: ${[...TOOLS.keys()].join(', ')}.`;
  const { data: input, error } = tool.input.safeParse(given);
  if (!error) return { tool, input };
  return `Nothing was done. ${error.issues.map(({ path, message }) => `"${path.join('.')}": ${message}.`).join(' ')}`;
}

/** Makes one call, with its card and its question. Whatever goes wrong is a result for the model to read. */
export async function makeCall(call: Call, cutOff: boolean, caller: Caller): Promise<Outcome> {
  const { reach, client, signal, maxChars, tell } = caller;
  const toolCallId = randomId();
  const checked = check(call, cutOff);
  if (typeof checked === 'string') {
    const title = `Call to ${call.name || 'a tool'} not made`;
    await tell({
      sessionUpdate: 'tool_call',
      toolCallId,
      title,
      status: 'failed',
      content: [textContent(checked)],
    });
    return { text: checked, failed: true };
  }

  const { tool, input } = checked;
  // A plan shows as itself.
  const update = async (change: Omit<ToolCallUpdate, 'toolCallId'>) => {
    if (tool.kind !== 'think') await tell({ sessionUpdate: 'tool_call_update', toolCallId, ...change });
  };
  const toolCall = { toolCallId, title: tool.title(input), kind: tool.kind };
  if (tool.kind !== 'think') await tell({ sessionUpdate: 'tool_call', ...toolCall });
  if (tool.kind === 'execute') {
    const { outcome }: RequestPermissionResponse = await client.request('session/request_permission', {
      sessionId: reach.id,
      toolCall,
      options: OPTIONS,
    });
    if (outcome.outcome !== 'selected' || outcome.optionId !== 'allow')
      return { text: 'The user did not allow this. Do not try it another way.', failed: true };
  }
  await update({ status: 'in_progress' });

  let outcome: Outcome;
  try {
    signal.throwIfAborted();
    const run = () =>
      tool.run(input, {
        ...reach,
        signal,
        maxChars,
        progress: (text) => void update({ content: [textContent(text)] }).catch(() => {}),
        plan: (entries) => tell({ sessionUpdate: 'plan', entries }),
      });
    const writes = tool.kind === 'edit' || tool.kind === 'execute';
    outcome = await (writes ? reach.records.agentWrites(reach.id, run) : run());
  } catch (error) {
    if (signal.aborted) return { text: 'The user stopped this.', failed: true };
    const { message, fix } = problemOf(error);
    outcome = { text: [message, fix].filter(Boolean).join(' '), failed: true };
  }
  await update({
    status: outcome.failed ? 'failed' : 'completed',
    content: [outcome.shown ?? textContent(outcome.text)],
  });
  return { ...outcome, text: clip(outcome.text, maxChars) };
}
