import { useQuery } from '@tanstack/react-query';
import { Copy, FolderPen } from 'lucide-react';
import { useState } from 'react';
import { api, type Outputs, type Session, trpc } from '../api/client.ts';
import { problemOf } from '../api/problem.ts';
import { Button, Spinner } from '../ui/Button.tsx';
import { Dialog, openDialog } from '../ui/Dialog.tsx';
import { Checkbox, Field, Input, Segmented, Select, TextArea } from '../ui/form.tsx';
import { Notice, ProblemNotice } from '../ui/states.tsx';
import { OfflineDialog } from './OfflineDialog.tsx';
import { SettingsForm } from './SettingsForm.tsx';
import { fromDraft, type SettingsDraft, toDraft } from './settingsDraft.ts';

interface Props {
  initialFolder: string;
  chooseFolder(): Promise<string | null>;
  /** Given for a task that is only planned. */
  status?: 'backlog' | 'todo';
  /** The settings are approved for Prepare for offline, and no session comes of it. */
  forOffline?: boolean;
  onCreated?(session: Session): Promise<void>;
}

/** What the user changed. It is dropped when they choose another folder. */
interface Edits {
  draft?: SettingsDraft;
  inPlace?: boolean;
  baseBranch?: string;
  decrypt?: boolean;
}

/** The first time, the ignored files that a dev server needs are filled in. After that the user's choice stands. */
function withSuggestedCopies({ settings, ignored, known }: Outputs['projects']['inspect']) {
  const suggested = known ? [] : ignored.flatMap(({ name, suggested }) => (suggested ? name : []));
  return { ...settings, copy: [...new Set([...settings.copy, ...suggested])] };
}

export function NewSessionDialog({ initialFolder, chooseFolder, status, forOffline, onCreated }: Props) {
  const [folder, setFolder] = useState(initialFolder);
  const [name, setName] = useState('');
  const [description, setDescription] = useState('');
  const [edits, setEdits] = useState<Edits>({});
  const [submitted, setSubmitted] = useState(false);
  const {
    data: found,
    error,
    refetch,
  } = useQuery({ ...trpc.projects.inspect.queryOptions({ folder }), gcTime: 0 });

  const repository = found?.repository;
  const inPlace = !repository || Boolean(edits.inPlace);
  const baseBranch = edits.baseBranch ?? repository?.branch ?? undefined;
  const canDecrypt = !forOffline && !inPlace && Boolean(repository?.encrypts);
  const decrypt = canDecrypt && Boolean(edits.decrypt);
  const draft = edits.draft ?? (found && toDraft(withSuggestedCopies(found)));
  const parsed = draft && fromDraft(draft);
  const needsApproval = Boolean(found?.unapproved.length);

  async function changeFolder() {
    const next = await chooseFolder();
    if (!next) return;
    setFolder(next);
    setEdits({});
  }

  async function create() {
    setSubmitted(true);
    if (!found || !parsed || Object.keys(parsed.errors).length > 0) return false;
    const approval = { proposed: found.proposed, approved: parsed.settings };
    if (forOffline) return void openDialog(<OfflineDialog folder={found.project} approval={approval} />);
    const request = {
      folder: found.project,
      name,
      inPlace,
      baseBranch,
      decrypt,
      approval,
      status,
      description,
    };
    const session = await api.sessions.create.mutate(request);
    await onCreated?.(session);
  }

  const label = forOffline
    ? needsApproval
      ? 'Approve and prepare'
      : 'Prepare'
    : status
      ? `${needsApproval ? 'Approve and add' : 'Add'} to ${status}`
      : needsApproval
        ? 'Approve and start'
        : 'Start session';

  return (
    <Dialog
      wide
      title={forOffline ? 'Prepare for offline' : status ? 'New task' : 'New session'}
      description={
        forOffline &&
        'Berth fetches and keeps what these settings need, then starts the project with no network to prove it.'
      }
      action={{ label, run: create, disabled: !found }}
    >
      <div className={forOffline ? undefined : 'form-pair'}>
        {!forOffline && (
          <Field label="Name">
            <Input placeholder="Optional" value={name} onChange={setName} />
          </Field>
        )}
        <Field label="Folder">
          <div className="row">
            <Input
              readOnly
              // The end of a long path is what tells projects apart.
              ref={(element) => element?.scrollTo({ left: element.scrollWidth })}
              title={found?.project ?? folder}
              value={found?.project ?? folder}
              onChange={() => {}}
            />
            <Button onClick={changeFolder}>Change…</Button>
          </div>
        </Field>
      </div>
      {status && (
        <Field label="Description">
          <TextArea placeholder="What is to be done" value={description} onChange={setDescription} />
        </Field>
      )}
      {error && (
        <ProblemNotice
          problem={problemOf(error)}
          actions={<Button onClick={() => refetch()}>Check again</Button>}
        />
      )}
      {!found && !error && (
        <p className="row muted">
          <Spinner /> Reading the project
        </p>
      )}
      {found && draft && parsed && (
        <>
          {!forOffline && (
            <div className="form-pair">
              <Field
                label="Workspace"
                hint={
                  !repository
                    ? 'This folder has no git commit to clone, so the sandbox edits it directly.'
                    : inPlace
                      ? 'The sandbox edits your folder. Its .git is read-only.'
                      : 'Your folder is never changed.'
                }
              >
                <Segmented
                  label="Workspace"
                  value={inPlace ? 'in-place' : 'clone'}
                  choices={[
                    { value: 'clone', label: 'Private clone', icon: Copy, disabled: !repository },
                    { value: 'in-place', label: 'In place', icon: FolderPen },
                  ]}
                  onChange={(kind) => setEdits({ ...edits, inPlace: kind === 'in-place' })}
                />
              </Field>
              {repository && !inPlace && (
                <Field
                  label="Base branch"
                  hint={
                    baseBranch === (repository.branch ?? undefined)
                      ? 'Your uncommitted changes come along.'
                      : 'Uncommitted changes come only with the commit that you have checked out.'
                  }
                >
                  <Select
                    label="Base branch"
                    placeholder="The checked-out commit"
                    value={baseBranch ?? ''}
                    choices={repository.branches.map((branch) => ({ value: branch, label: branch }))}
                    onChange={(branch) => setEdits({ ...edits, baseBranch: branch })}
                  />
                </Field>
              )}
            </div>
          )}
          {canDecrypt && (
            <Checkbox checked={decrypt} onChange={(next) => setEdits({ ...edits, decrypt: next })}>
              Give the session the plain text of encrypted files
            </Checkbox>
          )}
          {needsApproval && (
            <Notice tone={found.known ? 'warning' : undefined}>
              {found.known
                ? "The project's settings have changed since you approved them."
                : "These settings come from the project's files."}{' '}
              Read them before you start.
            </Notice>
          )}
          <SettingsForm
            draft={draft}
            errors={submitted ? parsed.errors : {}}
            inPlace={inPlace}
            sources={found.sources}
            ignored={found.ignored}
            notes={found.notes}
            changed={found.known ? found.unapproved : []}
            onChange={(next) => setEdits({ ...edits, draft: next })}
          />
        </>
      )}
    </Dialog>
  );
}
