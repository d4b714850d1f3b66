import { logged } from '../common/log.ts';
import { Queue } from '../common/queue.ts';
import type { Foundation } from '../foundation.ts';
import { leaveOutOfGit } from '../git/privateFolders.ts';
import { DiscardStore } from '../store/discards.ts';
import { LandingStore } from '../store/landings.ts';
import { UnsavedStore } from '../store/unsaved.ts';
import { FileIndex } from './fileIndex.ts';

export function openFiles({ db, sandboxes, sessions }: Foundation, _stack: AsyncDisposableStack) {
  async function prepareGit(id: string): Promise<void> {
    const { workspace, environment } = sessions.get(id);
    const folders = workspace.kind === 'clone' ? (environment?.folders ?? []) : [];
    await leaveOutOfGit(
      sandboxes.of(id).handle,
      folders.map(({ path }) => path),
    );
  }
  sandboxes.on('linked', (id) => prepareGit(id).catch(logged(`Telling git of the folders of ${id}`)));

  return {
    fileIndex: new FileIndex(),
    unsaved: new UnsavedStore(db),
    discards: new DiscardStore(db),
    landings: new LandingStore(db),
    /** By session: two git commands that write at once would fail on git's lock. */
    gitQueue: new Queue(),
  };
}
