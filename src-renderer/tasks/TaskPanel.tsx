import './tasks.css';
import { Play } from 'lucide-react';
import { useEffect, useState } from 'react';
import { api, type Session } from '../api/client.ts';
import { useDraft } from '../draft/draft.ts';
import { moveTo } from '../sessions/statuses.ts';
import { Button } from '../ui/Button.tsx';
import { Field, TextArea } from '../ui/form.tsx';
import { attempt } from '../ui/toasts.tsx';

/** Saved as it is typed, so that closing a dialog or the window loses nothing. */
export function Description({ session: { id, description } }: { session: Session }) {
  const [typed, setTyped] = useState<string>();
  useEffect(() => {
    if (typed !== undefined) void attempt(() => api.sessions.describe.mutate({ id, description: typed }));
  }, [id, typed]);
  return (
    <Field label="Description">
      <TextArea
        className="task-description"
        placeholder="What is to be done"
        value={typed ?? description}
        onChange={setTyped}
      />
    </Field>
  );
}

/** Stands in for the tabs of a backlog or todo session, which has no sandbox. */
export function TaskPanel({ session }: { session: Session }) {
  const [draft, setDraft] = useDraft(session.id);
  async function start() {
    await moveTo(session, 'active');
    if (!draft.text && !session.prepared) setDraft({ ...draft, text: session.description });
  }
  return (
    <div className="pane task-panel">
      <div className="stack">
        <h2>{session.name}</h2>
        <Description session={session} />
        <div className="row">
          <Button variant="primary" icon={Play} onClick={() => attempt(start)}>
            Start
          </Button>
          <span className="muted">This task is in {session.status}. Starting it gives it a sandbox.</span>
        </div>
      </div>
    </div>
  );
}
