import { useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { api, trpc } from '../api/client.ts';
import { runCommand } from '../commands/registry.ts';
import { Button } from '../ui/Button.tsx';
import { Dialog, openDialog } from '../ui/Dialog.tsx';
import { Checkbox } from '../ui/form.tsx';
import { count } from '../ui/format.ts';

let asking: Promise<boolean> | undefined;

/** Resolves with whether the user made room. Refusals that come together share one dialog. */
export function askToMakeRoom(path: string): Promise<boolean> {
  const verb = path === 'sessions.create' ? 'Create New' : path === 'sandbox.start' ? 'Resume' : 'Start';
  let made = false;
  asking ??= openDialog(<LimitDialog verb={verb} onMade={() => (made = true)} />).then(() => {
    asking = undefined;
    return made;
  });
  return asking;
}

function LimitDialog({ verb, onMade }: { verb: string; onMade(): void }) {
  const { data: sessions = [] } = useQuery(trpc.sessions.list.queryOptions());
  const { data: settings } = useQuery(trpc.settings.get.queryOptions());
  const [ticked, setTicked] = useState<string[]>([]);
  const running = sessions.filter(({ state }) => state === 'ready' || state === 'preparing');
  const limit = settings?.values.sandboxLimit ?? settings?.automaticLimit ?? running.length;
  const needed = Math.max(0, running.length + 1 - limit);
  const chosen = running.filter(({ id }) => ticked.includes(id));

  async function stopChosen() {
    await Promise.all(chosen.map(({ id }) => api.sandbox.stop.mutate({ id })));
    onMade();
  }

  const toStop = Math.max(needed, chosen.length);
  return (
    <Dialog
      title="Sandbox Limit Reached"
      description={`${limit} can run at once. Choose what to stop; stopped tasks keep their work.`}
      action={{
        label: toStop ? `Stop ${count(toStop, 'Task')} & ${verb}` : verb,
        disabled: chosen.length < needed,
        run: stopChosen,
      }}
      aside={
        <Button variant="ghost" onClick={() => runCommand('app.settings.sandboxes')}>
          Change limit
        </Button>
      }
    >
      <ul className="limit-list">
        {running.map(({ id, name, projectName, branch }) => (
          <li key={id}>
            <Checkbox
              checked={ticked.includes(id)}
              onChange={(on) => setTicked(on ? [...ticked, id] : ticked.filter((each) => each !== id))}
            >
              <span className="grow">
                <span className="truncate">{name}</span>
                <span className="truncate muted small">
                  {projectName} · {branch ?? 'in place'}
                </span>
              </span>
            </Checkbox>
          </li>
        ))}
      </ul>
    </Dialog>
  );
}
