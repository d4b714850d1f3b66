import { useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import type { Settings } from '../../src-main/model/settings.ts';
import { type Session, trpc } from '../api/client.ts';
import { Button } from '../ui/Button.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { Notice } from '../ui/states.tsx';
import { SettingsForm } from './SettingsForm.tsx';
import { fromDraft, toDraft } from './settingsDraft.ts';

interface Props {
  session: Session;
  settings: Settings;
  /** Resolves with `false` if the user backed out. */
  apply(settings: Settings): Promise<boolean>;
}

export function EditSettingsDialog({ session, settings, apply }: Props) {
  const [draft, setDraft] = useState(() => toDraft(settings));
  const [submitted, setSubmitted] = useState(false);
  const [adopted, setAdopted] = useState(false);
  const { data: project } = useQuery({
    ...trpc.projects.inspect.queryOptions({ folder: session.project }),
    gcTime: 0,
  });
  const parsed = fromDraft(draft);
  const approving = session.state === 'awaiting-approval';

  function save() {
    setSubmitted(true);
    return Object.keys(parsed.errors).length === 0 && apply(parsed.settings);
  }

  function adopt(next: Settings) {
    setDraft(toDraft(next));
    setAdopted(true);
  }

  return (
    <Dialog
      wide
      title={approving ? "Approve the project's settings" : 'Session settings'}
      description={
        approving
          ? 'Read them before you start.'
          : 'A new image or setup rebuilds the sandbox. A new companion or memory limit restarts it. Your files stay.'
      }
      action={{ label: approving ? 'Approve and start' : 'Save', run: save }}
    >
      {!approving && !adopted && project && project.unapproved.length > 0 && (
        <Notice tone="warning" actions={<Button onClick={() => adopt(project.settings)}>Show them</Button>}>
          The project's files ask for other settings than you approved.
        </Notice>
      )}
      <SettingsForm
        draft={draft}
        errors={submitted ? parsed.errors : {}}
        inPlace={session.inPlace}
        changed={adopted ? project?.unapproved : []}
        sources={approving || adopted ? project?.sources : {}}
        notes={approving || adopted ? project?.notes : []}
        ignored={project?.ignored}
        onChange={setDraft}
      />
    </Dialog>
  );
}
