import { useState } from 'react';
import type { Change } from '../../src-main/git/changes.ts';
import type { Author } from '../../src-main/git/commit.ts';
import type { Hunk } from '../../src-main/git/hunks.ts';
import { api, type Session } from '../api/client.ts';
import { nameOf, readable } from '../files/paths.ts';
import { showSide } from '../files/side.ts';
import { Dialog, openDialog } from '../ui/Dialog.tsx';
import { Field, Input } from '../ui/form.tsx';
import { count } from '../ui/format.ts';
import { toast } from '../ui/toasts.tsx';

/** Both names of a rename. */
export const pathsOf = (changes: Change[]): string[] =>
  changes.flatMap(({ path, oldPath }) => (oldPath ? [oldPath, path] : [path]));

export const canDiscard = ({ kind, before, after }: Change): boolean =>
  kind !== 'conflict' && before?.mode !== '160000' && after?.mode !== '160000';

export async function undoDiscard(id: string, discard?: number): Promise<void> {
  await api.git.undoDiscard.mutate({ id, discard });
  toast('The discarded changes are back');
}

function askToDiscard(id: string, what: string, description: string, work: () => Promise<number>) {
  async function run() {
    const discard = await work();
    toast(`Discarded ${what}`, { label: 'Undo', run: () => undoDiscard(id, discard) });
  }
  return openDialog(
    <Dialog
      title={`Discard ${what}?`}
      description={`${description} You can undo this.`}
      action={{ label: 'Discard', danger: true, run }}
    />,
  );
}

export function discardChanges(id: string, changes: Change[]) {
  const what =
    changes.length === 1 ? readable(nameOf(changes[0]?.path ?? '')) : count(changes.length, 'file');
  const fresh = changes.filter(({ before }) => !before).length;
  const description = [
    fresh < changes.length && 'Unstaged edits are taken back.',
    fresh > 0 && `${count(fresh, 'new file')} will be deleted.`,
  ];
  const paths = changes.map(({ path }) => path);
  return askToDiscard(id, `the changes to ${what}`, description.filter(Boolean).join(' '), () =>
    api.git.discard.mutate({ id, paths }),
  );
}

export const discardHunk = (id: string, hunk: Hunk) =>
  askToDiscard(
    id,
    `one change in ${readable(nameOf(hunk.path))}`,
    'The rest of the file stays as it is.',
    () => api.git.discardHunk.mutate({ id, hunk }),
  );

function AuthorDialog({ run }: { run(author: Author): unknown }) {
  const [name, setName] = useState('');
  const [email, setEmail] = useState('');
  return (
    <Dialog
      title="Who is committing?"
      description="Your git has no name and email yet. This session will remember them."
      action={{ label: 'Commit', run: () => run({ name, email }) }}
    >
      <Field label="Name">
        <Input value={name} onChange={setName} />
      </Field>
      <Field label="Email">
        <Input value={email} onChange={setEmail} />
      </Field>
    </Dialog>
  );
}

export async function commit(id: string, message: string, all: boolean, done: () => void): Promise<void> {
  const run = (author?: Author) => api.git.commit.mutate({ id, message, all, author }).then(done);
  await ((await api.git.author.query({ id })) ? run() : openDialog(<AuthorDialog run={run} />));
}

export const abortMerge = (id: string) =>
  openDialog(
    <Dialog
      title="Abort the merge?"
      description="The files go back to how they were before it. What you have resolved or staged since is lost."
      action={{ label: 'Abort merge', danger: true, run: () => api.git.abortMerge.mutate({ id }) }}
    />,
  );

export async function updateFromBase({ id, baseBranch }: Session): Promise<void> {
  const { upToDate, committed, conflicts, behind } = await api.git.update.mutate({ id });
  const base = baseBranch ?? 'the base';
  const sentences = [
    upToDate
      ? `Already up to date with ${base}.`
      : conflicts.length > 0
        ? `The update has conflicts in ${count(conflicts.length, 'file')}.`
        : `Updated from ${base}.`,
    committed && 'The uncommitted work was committed first.',
    ...behind.map((name) => `The submodule ${name} stays at its old commit.`),
  ];
  toast(sentences.filter(Boolean).join(' '));
  if (conflicts.length > 0) showSide(id, 'git');
}

export function pushInPlace(id: string, remote = 'the remote') {
  const run = async () => toast(`Pushed ${(await api.git.push.mutate({ id })).branch} to ${remote}`);
  const description =
    'The branch that you have checked out is pushed from your computer, with your own credentials. Uncommitted changes stay here.';
  return openDialog(
    <Dialog title={`Push to ${remote}?`} description={description} action={{ label: 'Push', run }} />,
  );
}
