import { api, type Outputs } from '../api/client.ts';
import { Button } from '../ui/Button.tsx';
import { Dialog, openDialog } from '../ui/Dialog.tsx';
import { count, formatBytes, formatMoment } from '../ui/format.ts';
import { attempt } from '../ui/toasts.tsx';

export function RecentlyDeleted({ deleted }: { deleted: Outputs['storage']['measure']['deleted'] }) {
  if (deleted.length === 0) return null;
  // Only those that are shown, in case another is deleted while the dialog is open.
  const erase = () => Promise.all(deleted.map(({ id }) => api.sessions.remove.mutate({ id, force: true })));
  const empty = () =>
    openDialog(
      <Dialog
        title="Empty Recently deleted?"
        description={`This removes the files, chats and checkpoints of ${count(deleted.length, 'session')} for good.`}
        action={{ label: 'Empty', danger: true, run: erase }}
      />,
    );
  return (
    <section className="storage-deleted" aria-label="Recently deleted">
      <div className="row">
        <h2 className="grow">Recently deleted</h2>
        <Button onClick={empty}>Empty…</Button>
      </div>
      <table>
        <tbody>
          {deleted.map(({ id, name, project, projectName, expiresAt, bytes }) => (
            <tr key={id}>
              <td className="truncate" title={project}>
                {name}{' '}
                <span className="muted small">{`${projectName} · kept until ${formatMoment(expiresAt)}`}</span>
              </td>
              <td>
                <Button
                  small
                  variant="ghost"
                  aria-label={`Restore ${name}`}
                  onClick={() => attempt(() => api.sessions.restore.mutate({ id }))}
                >
                  Restore
                </Button>
              </td>
              <td>{formatBytes(bytes)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
