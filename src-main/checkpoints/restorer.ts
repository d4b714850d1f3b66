import { mkdir } from 'node:fs/promises';
import path from 'node:path';
import type { Chat } from '../agent/chat.ts';
import { makeClone } from '../git/clone.ts';
import { startFromPresent } from '../git/forkStart.ts';
import { gitCommand } from '../git/inside.ts';
import { readSetting, resolveName } from '../git/repository.ts';
import { WORKSPACE } from '../guest/layout.ts';
import { removeSandboxContainer } from '../sandbox/container.ts';
import type { Inside, Restorer, Work } from '../sandbox/context.ts';
import { type Environment, gitMounts, type PrivateFolder } from '../sandbox/environment.ts';
import type { Hooks } from '../sandbox/hooks.ts';
import { inWorkspace, workspaceMounts } from '../sandbox/mounts.ts';
import { removeResources } from '../sandbox/reconcile.ts';

import { startTemporary } from '../sandbox/temporary.ts';
import { newVolume } from '../sandbox/volumes.ts';
import { resolveProject } from '../sessions/project.ts';
import type { Resource } from '../store/claims.ts';
import type { Recording } from './checkpoint.ts';
import { DATA, openData, ROOT_USER } from './companions.ts';
import { inUseOnHost } from './hostHolders.ts';
import type { Ledger } from './ledger.ts';
import { tellOfPaths, tellWhatWasLeft } from './notices.ts';
import { filesScope } from './scopes.ts';
import type { Snapshots } from './snapshots.ts';

/** No git is running, so a lock is left from one that was held still. Then the branch takes this session's name. */
const ADOPT_GIT = `
  find .git -name '*.lock' -type f -exec rm -f {} +
  [ "$1" = "$2" ] || git branch -M "$1" "$2"`;

/** Carries out a session's `restoring`. Each stage can be run again after a crash at any point. */
export class CheckpointRestorer implements Restorer {
  constructor(private readonly parts: { snapshots: Snapshots; chat: Chat; ledger: Ledger }) {}

  needs(id: string): Resource[] {
    return this.parts.ledger.resources(id);
  }

  forget(id: string): void {
    this.parts.ledger.clear(id);
  }

  async files(work: Work): Promise<void> {
    const { id, restoring, workspace } = work.session();
    if (!restoring || restoring.placed) return;
    const { snapshots } = this.parts;
    const { from, to } = restoring;
    await removeSandboxContainer(work.podman, work.session());
    await makeFolder(work, to);
    const mounts = [
      ...(await workspaceMounts(work.podman, workspace, work.session().settings.copy)),
      ...gitMounts(to.environment.git),
    ];
    await using container = await startTemporary(work, to.environment.image, mounts, null);
    const { handle } = container;
    if (workspace.kind === 'clone') {
      await snapshots.rebuild(handle, WORKSPACE, from, to.files, work.signal);
      const recorded = to.workspace.kind === 'clone' ? to.workspace.branch : workspace.branch;
      // It fails where there is no git, or the agent renamed the branch, and then nothing is to be done.
      await handle.capture(gitCommand(['sh', '-c', ADOPT_GIT, 'sh', recorded, workspace.branch]));
      const { project, environment, workspace: clone } = work.session();
      if (to.workspace.kind === 'in-place' && !environment && clone.kind === 'clone' && clone.origin)
        work.sessions.update(id, {
          workspace: { ...clone, origin: await startFromPresent(handle, project, clone.origin) },
        });
    } else if (from) {
      // The user may be editing, so each file is replaced only while it is as the undoing checkpoint has it.
      const left = await snapshots.restore(handle, filesScope(work.session()), from, to.files, {
        spared: restoring.spared,
        findInUse: (units) => inUseOnHost(workspace.path, units),
      });
      tellWhatWasLeft(this.parts.chat, id, left);
    }
    work.sessions.update(id, { restoring: { ...restoring, placed: true } });
  }

  async environment(work: Work): Promise<void> {
    const { id, restoring } = work.session();
    if (!restoring) return;
    const { podman, claims } = work;
    await removeSandboxContainer(podman, work.session());
    const made: Resource[] = [];
    try {
      const environment = await freshEnvironment(work, restoring.to, made);
      await using writer = await openData(work, environment);
      if (writer && restoring.to.data)
        await this.parts.snapshots.rebuild(writer.handle, DATA, null, restoring.to.data, work.signal);
      const hooks = await hooksForFork(work, restoring.to);
      if (hooks) environment.unfinished = { hooks, copies: false, lostData: [] };
      work.sessions.update(id, { environment });
    } finally {
      const keep = [...(work.session().environment?.resources ?? []), ...this.needs(id)];
      await removeResources(podman, claims.release(id, keep));
    }
  }

  async layers({ work, handle, mounted }: Inside): Promise<void> {
    const { id, restoring } = work.session();
    if (!restoring) return;
    const folders = Object.entries(restoring.to.folders).map(
      ([way, tree]) => [inWorkspace(way), tree] as const,
    );
    const missing: string[][] = [];
    for (const [root, tree] of [['/', restoring.to.root] as const, ...folders]) {
      if (root !== '/' && !mounted.includes(root)) continue;
      const ways = await this.parts.snapshots.rebuild(handle, root, null, tree, work.signal);
      missing.push(ways.map((way) => `${root.replace(/\/$/, '')}/${way}`));
    }
    tellOfPaths(
      this.parts.chat,
      id,
      'Some installed files could not be brought back. Rebuild to install them again.',
      missing.flat(),
    );
    work.sessions.update(id, { restoring: undefined });
  }
}

/** A fork has no folder yet. That of an in-place session gets its history from the project. */
async function makeFolder(work: Work, to: Recording): Promise<void> {
  const { id, project, workspace, environment, settings } = work.session();
  if (workspace.kind !== 'clone' || environment) return;
  if (to.workspace.kind === 'clone' || workspace.copy || workspace.origin)
    return void (await mkdir(workspace.path, { recursive: true }));
  const source = await resolveProject(work.home, project);
  // Where the checkpoint's commit is not known, the later ones look like changes that the user no longer has.
  const at = (to.commit && (await resolveName(source, `${to.commit}^{commit}`))) || 'HEAD';
  const origin = await makeClone(work.home, source, workspace, settings.copy, work.signal, at);
  work.sessions.update(id, { workspace: { ...workspace, origin } });
}

/** Setup cannot change the user's git, so a clone that is made of an in-place session has yet to get its hooks. */
async function hooksForFork({ claims, session }: Work, to: Recording): Promise<Hooks | undefined> {
  const { project, workspace } = session();
  if (to.workspace.kind !== 'in-place' || workspace.kind !== 'clone' || !workspace.origin) return undefined;
  const seal = claims.sealsOf(project).find(({ image }) => image === to.environment.image);
  if (seal && !seal.rerun && !seal.inPlaceOnly) return seal.hooks;
  if (!to.environment.builtFrom.setup) return undefined;
  // What the user's own run of setup had set already was not seen to change.
  const { settings = [], files = [] } = seal?.hooks ?? {};
  const own = await readSetting(project, 'core.hooksPath');
  const inProject = own && !own.startsWith('~') && !path.isAbsolute(own);
  return { files, settings: inProject ? [['core.hookspath', [own]], ...settings] : settings };
}

/** The recording's environment, with new and empty volumes for all that a session writes to. */
async function freshEnvironment(work: Work, recording: Recording, own: Resource[]): Promise<Environment> {
  const { environment } = recording;
  const folders: PrivateFolder[] = [];
  for (const { path, sealed } of environment.folders) {
    const upper = await newVolume(work, own);
    folders.push({
      path,
      upper,
      sealed: sealed && { lower: sealed.lower, work: await newVolume(work, own) },
    });
  }
  const companions = structuredClone(environment.companions);
  for (const { volumes } of Object.values(companions))
    for (const folder of Object.keys(volumes)) volumes[folder] = await newVolume(work, own, ROOT_USER);
  const images = environment.resources.filter(({ kind }) => kind === 'image');
  return { ...environment, folders, companions, resources: [...environment.shared, ...images, ...own] };
}
