import { mkdir } from 'node:fs/promises';
import type { Chat } from '../chat/chat.ts';
import { makeClone } from '../git/clone.ts';
import { startFromPresent } from '../git/forkStart.ts';
import type { Recording } from '../model/checkpoint.ts';
import type { Environment } from '../model/environment.ts';
import { resolveProject } from '../projects/project.ts';
import { COMPANION_DATA, inWorkspace, WORKSPACE } from '../protocol/layout.ts';
import { resolveName } from '../repository/repository.ts';
import type { Task } from '../sandbox/backend.ts';
import type { Inside, Restorer } from '../sandbox/startSteps.ts';
import { gitCommand } from '../sandbox/workspaceGit.ts';
import type { Snapshots } from '../snapshots/snapshots.ts';
import type { Home } from '../store/home.ts';
import type { CheckpointHistory } from './history.ts';
import { reportUnrestoredFiles, tellOfPaths } from './notices.ts';
import { filesScope } from './scopes.ts';

/** No git is running, so a lock is left from one that was suspended. Then the branch takes this session's name. */
const ADOPT_GIT = `
  find .git -name '*.lock' -type f -exec rm -f {} +
  [ "$1" = "$2" ] || git branch -M "$1" "$2"`;

interface Needs {
  home: Home;
  snapshots: Snapshots;
  chat: Chat;
  history: CheckpointHistory;
}

/** Carries out a session's `restoring`. Each stage can be run again after a crash at any point. */
export class CheckpointRestorer implements Restorer {
  constructor(private readonly needs: Needs) {}

  recordedEnvironments(id: string): Environment[] {
    return this.needs.history.environments(id);
  }

  dropCheckpoints(id: string): void {
    this.needs.history.clear(id);
  }

  async files(task: Task): Promise<void> {
    const { id, restoring, workspace } = task.session();
    if (!restoring || restoring.placed) return;
    const { snapshots } = this.needs;
    const { from, to } = restoring;
    await task.backend.discard(task.session());
    await makeFolder(this.needs.home, task, to);
    await using machine = await task.backend.startJobMachine(task, to.environment);
    const { handle } = machine;
    if (workspace.kind === 'clone') {
      await snapshots.rebuild(handle, WORKSPACE, from, to.files, task.signal);
      const recorded = to.workspace.kind === 'clone' ? to.workspace.branch : workspace.branch;
      // It fails where there is no git, or the agent renamed the branch, and then nothing is to be done.
      await handle.capture(gitCommand(['sh', '-c', ADOPT_GIT, 'sh', recorded, workspace.branch]));
      const { project, environment, workspace: clone } = task.session();
      if (to.workspace.kind === 'in-place' && !environment && clone.kind === 'clone' && clone.origin)
        task.update({
          workspace: { ...clone, origin: await startFromPresent(handle, project, clone.origin) },
        });
    } else if (from) {
      // The user may be editing, so each file is replaced only while it is as the undoing checkpoint has it.
      const left = await snapshots.restore(handle, filesScope(task.session()), from, to.files, {
        spared: restoring.spared,
        findInUse: (units) => task.backend.workspaces.inUse(task.session(), units),
      });
      reportUnrestoredFiles(this.needs.chat, id, left);
    }
    task.update({ restoring: { ...restoring, placed: true } });
  }

  async environment(task: Task): Promise<void> {
    const { id, restoring } = task.session();
    if (!restoring) return;
    const { data } = restoring.to;
    await task.backend.environments.restore(
      task,
      this.recordedEnvironments(id),
      async (handle) => data && this.needs.snapshots.rebuild(handle, COMPANION_DATA, null, data, task.signal),
    );
  }

  async layers({ task, handle, machine }: Inside): Promise<void> {
    const { id, restoring } = task.session();
    if (!restoring) return;
    const folders = Object.entries(restoring.to.folders)
      .filter(([path]) => machine.privateFolders.includes(path))
      .map(([path, tree]) => [inWorkspace(path), tree] as const);
    const missing: string[][] = [];
    for (const [root, tree] of [['/', restoring.to.root] as const, ...folders]) {
      const paths = await this.needs.snapshots.rebuild(handle, root, null, tree, task.signal);
      missing.push(paths.map((path) => `${root.replace(/\/$/, '')}/${path}`));
    }
    tellOfPaths(
      this.needs.chat,
      id,
      'Some installed files could not be brought back. Rebuild to install them again.',
      missing.flat(),
    );
    task.update({ restoring: undefined });
  }
}

/** A fork has no folder yet. That of an in-place session gets its history from the project. */
async function makeFolder(home: Home, task: Task, to: Recording): Promise<void> {
  const { project, workspace, environment, settings } = task.session();
  if (workspace.kind !== 'clone' || environment) return;
  if (to.workspace.kind === 'clone' || workspace.copy || workspace.origin)
    return void (await mkdir(workspace.path, { recursive: true }));
  const source = await resolveProject(home, project);
  // Where the checkpoint's commit is not known, the later ones look like changes that the user no longer has.
  const at = (to.commit && (await resolveName(source, `${to.commit}^{commit}`))) || 'HEAD';
  const origin = await makeClone(home, source, workspace, settings.copy, task.signal, at);
  task.update({ workspace: { ...workspace, origin } });
}
