import { Cpu, MessagesSquare } from 'lucide-react';
import type { Session } from '../api/client.ts';
import { runCommand } from '../commands/registry.ts';
import { Button } from '../ui/Button.tsx';
import { Empty } from '../ui/states.tsx';

/** What the chat shows before its first message. */
export function Intro({ session, ready }: { session: Session; ready: boolean }) {
  if (ready) {
    const free = !session.inPlace && session.networkNow !== 'online';
    const text = free
      ? 'The agent works in a private copy with no network, so it need not ask. Review or undo any turn.'
      : `The agent ${session.inPlace ? 'edits your own folder' : 'has the network'}, so it asks before commands. Review or undo any turn.`;
    return <Empty icon={MessagesSquare} title="What should change?" text={text} />;
  }
  return (
    <Empty
      icon={Cpu}
      title="The agent needs a model"
      text="It uses one on your own computer, with no account and no internet. The rest of Berth works without."
      actions={
        <Button variant="primary" onClick={() => runCommand('app.settings')}>
          Choose a model
        </Button>
      }
    >
      <ol className="chat-steps">
        <li>Install Ollama, LM Studio or llama.cpp.</li>
        <li>
          Get a model that calls tools, such as with <code>ollama pull qwen3:8b</code>.
        </li>
        <li>Choose it in Settings. A hosted one with a key works too.</li>
      </ol>
    </Empty>
  );
}
