import './sessions.css';
import { useState } from 'react';
import type { Settings } from '../../src-main/model/settings.ts';
import { api, type Session } from '../api/client.ts';
import { LocalPortsDialog } from '../network/LocalPortsDialog.tsx';
import { confirm, Dialog, openDialog } from '../ui/Dialog.tsx';
import { Field, Input } from '../ui/form.tsx';
import { Notice } from '../ui/states.tsx';
import { toast } from '../ui/toasts.tsx';
import { EditSettingsDialog } from './EditSettingsDialog.tsx';

/** Applies settings. Where that means a rebuild of a working sandbox, it first says what will happen and asks. */
async function apply(
  { id, prepared }: Session,
  settings: Settings | undefined,
  force: boolean,
): Promise<boolean> {
  const { needed, changedManifests, connects } = await api.sessions.planRebuild.query({ id, settings });
  if (prepared && (force || needed)) {
    const agreed = await confirm({
      title: 'Rebuild the sandbox?',
      description:
        'Setup runs again in a new container. Your files stay; terminals end, and what you installed by hand goes.',
      label: connects ? 'Connect and rebuild' : 'Rebuild',
      children: (
        <>
          {changedManifests.length === 0 ? (
            <p className="muted">No manifest has changed since the last setup.</p>
          ) : (
            <div>
              <p className="field-label">Changed since the last setup</p>
              <ul className="mono">
                {changedManifests.map((name) => (
                  <li key={name}>{name}</li>
                ))}
              </ul>
            </div>
          )}
          {connects && (
            <Notice tone="warning">
              This session is offline. While setup runs it has the network, and so does any install script in
              the workspace.
            </Notice>
          )}
        </>
      ),
    });
    if (!agreed) return false;
  }
  await api.sessions.edit.mutate({ id, settings, rebuild: force, connect: connects });
  return true;
}

export const rebuild = (session: Session) => apply(session, undefined, true);

export async function editSettings(session: Session): Promise<void> {
  const settings = await api.sessions.settings.query({ id: session.id });
  // Whoever saves the settings of a failed setup wants to try it again.
  const retry = session.problem?.code === 'setup' || session.problem?.code === 'image';
  await openDialog(
    <EditSettingsDialog
      session={session}
      settings={settings}
      apply={(next) => apply(session, next, retry)}
    />,
  );
}

export async function deleteSession({ id, name, inPlace }: Session): Promise<void> {
  const risks = await api.sessions.workAtRisk.mutate({ id });
  const force = risks.length > 0;
  const what = inPlace ? 'Its sandbox and history' : 'Its sandbox, private clone and history';
  const fate = force ? 'are removed for good.' : 'stay under Recently deleted, in Storage, for 7 days.';
  const remove = async () => {
    await api.sessions.remove.mutate({ id, force });
    if (!force)
      toast(`Deleted “${name}”.`, { label: 'Undo', run: () => api.sessions.restore.mutate({ id }) });
  };
  await openDialog(
    <Dialog
      title={`Delete “${name}”?`}
      description={`${what} ${fate}${inPlace ? ' Your folder stays as it is.' : ''}`}
      action={{
        label: force ? 'Delete and lose the work' : 'Delete',
        danger: true,
        run: remove,
      }}
    >
      {force && (
        <Notice tone="warning">
          This session holds work that exists nowhere else.
          <div className="work-at-risk">
            {risks.map((line, index) => (
              // biome-ignore lint/suspicious/noArrayIndexKey: a name can stand under two sentences, and the list is fixed.
              <p key={index} className={line.startsWith(' ') ? 'mono muted small' : undefined}>
                {line}
              </p>
            ))}
          </div>
        </Notice>
      )}
    </Dialog>,
  );
}

function RenameDialog({ session: { id, name: current } }: { session: Session }) {
  const [name, setName] = useState(current);
  return (
    <Dialog
      title="Rename session"
      action={{ label: 'Rename', run: () => api.sessions.rename.mutate({ id, name }) }}
    >
      <Field label="Name">
        <Input value={name} onChange={setName} />
      </Field>
    </Dialog>
  );
}

export const renameSession = (session: Session) => openDialog(<RenameDialog session={session} />);

export function claimPort({ id, ports, localPorts }: Session): Promise<void> {
  const suggested = ports.find(({ port }) => !localPorts.includes(port))?.port;
  return openDialog(<LocalPortsDialog id={id} suggested={suggested} />);
}
