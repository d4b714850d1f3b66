import { readFile } from 'node:fs/promises';
import { BerthError, problemOf } from '../common/errors.ts';
import { sha256 } from '../common/hash.ts';
import { writeWorkspaceFile } from '../files/files.ts';
import { filesToCopy } from '../git/copy.ts';
import { planFolders } from '../sandbox/folders.ts';
import { changedManifests, hashManifests } from '../sandbox/manifests.ts';
import { isUp, requireActive } from '../sandbox/state.ts';
import type { Home } from '../store/home.ts';
import type { Workbench } from '../workbench.ts';
import { isOfferable } from './detect/ignored.ts';
import { differences, propose, withApproval } from './proposal.ts';
import type { Session } from './session.ts';
import type { Settings } from './settings.ts';

/** Approves a waiting session's settings, as they were shown or with the user's edits, and prepares it. */
export async function approveSession(bench: Workbench, id: string, edited?: Settings): Promise<void> {
  const { project, proposed, settings, status } = bench.sessions.get(id);
  if (!proposed) throw new BerthError('conflict', 'This session is not waiting for approval.');
  using _ = status === 'active' ? await bench.sandboxes.reserve(id) : null;
  if (edited) withholdNewCopies(bench, bench.sessions.get(id), edited);
  // Options of the command line are in `settings` too, but belong to this session alone.
  const approved = edited ?? withApproval(proposed, bench.projects.approvalOf(project)).settings;
  bench.projects.approve(project, { proposed, approved });
  bench.sessions.update(id, {
    settings: edited ?? settings,
    proposed: undefined,
    state: { kind: 'unprepared' },
  });
  if (status === 'active') await bench.sandboxes.begin(id, (sandbox) => sandbox.start());
}

export async function manifestsNow(home: Home, session: Session) {
  return hashManifests(session.workspace.path, (await planFolders(home, session)).packages);
}

/** What it takes to give a session these settings. */
export async function planRebuild(home: Home, session: Session, settings = session.settings) {
  const { environment } = session;
  const built = { ...settings, ...environment?.builtFrom };
  return {
    /** The settings differ in what only a rebuild applies. */
    needed:
      !environment ||
      differences(settings, built).some((name) => differences(settings, session.settings).includes(name)),
    changedManifests: environment
      ? changedManifests(environment.manifests, await manifestsNow(home, session))
      : [],
    /** Rebuilding gives the network to a workspace that has been worked in offline. */
    connects: Boolean(environment && settings.network === 'offline' && settings.setup),
  };
}

export interface Edit {
  settings?: Settings;
  /** Rebuild even if the settings do not need it. */
  rebuild?: boolean;
  /** The user agreed that an offline session is connected while setup runs. */
  connect?: boolean;
}

/** Applies settings, keeping the workspace. A rebuild goes on after this returns. */
export async function editSession(bench: Workbench, id: string, edit: Edit): Promise<void> {
  const before = bench.sessions.get(id);
  if (before.proposed) return approveSession(bench, id, edit.settings);
  const settings = edit.settings ?? before.settings;
  const plan = await planRebuild(bench.home, before, settings);
  // A task that has not been started has nothing to rebuild.
  const rebuild =
    (edit.rebuild || plan.needed) && (before.status === 'active' || before.environment !== null);
  if (rebuild) requireActive(before);
  if (rebuild && plan.connects && !edit.connect) {
    throw new BerthError('conflict', 'Rebuilding connects this offline session while setup runs.', {
      fix: 'Confirm the connection to go on.',
    });
  }
  const sandbox = bench.sandboxes.of(id);
  await copyNewFiles(bench, before, settings);
  withholdNewCopies(bench, before, settings);
  await remember(bench, before, settings);
  if (rebuild) return await bench.sandboxes.begin(id, () => sandbox.rebuild(settings));
  await sandbox.configure(settings);
  // In place, `copy` decides which secret files are covered, and mounts are fixed while a container runs.
  const ticked =
    before.workspace.kind === 'in-place' && differences(before.settings, settings).includes('copy');
  if (ticked && isUp(sandbox.state)) await sandbox.stop(false).then(() => sandbox.start());
}

/** Ignored files that the user adds later are kept from setup like those that Berth proposed at the start. */
function withholdNewCopies(
  { sessions }: Workbench,
  { id, settings: before, proposedCopies }: Session,
  { copy }: Settings,
) {
  const added = copy.filter((name) => isOfferable(name) && !before.copy.includes(name));
  if (added.length === 0) return;
  const { names = [], forSetup = false } = proposedCopies ?? {};
  sessions.update(id, { proposedCopies: { names: [...names, ...added], forSetup } });
}

/** Edits carry over to the project's next session. */
async function remember({ projects }: Workbench, { project, settings: before }: Session, settings: Settings) {
  const last = projects.approvalOf(project);
  if (!last) return;
  const current = await propose(project).catch(() => null);
  const edited = differences(before, settings);
  // Taking over what the project now asks for approves that, too.
  const adopted = edited.filter((name) => current && !differences(current.settings, settings).includes(name));
  const pick = (names: typeof edited) => Object.fromEntries(names.map((name) => [name, settings[name]]));
  projects.approve(project, {
    proposed: { ...last.proposed, ...pick(adopted) },
    approved: { ...last.approved, ...pick(edited) },
  });
}

async function copyNewFiles(
  bench: Workbench,
  { id, project, workspace, settings: before }: Session,
  settings: Settings,
) {
  const added = settings.copy.filter((name) => !before.copy.includes(name));
  if (workspace.kind !== 'clone' || !workspace.origin || added.length === 0) return;
  const copied = { ...workspace.origin.copied };
  const files = await filesToCopy(bench.home, project, added);
  await bench.sandboxes.of(id).upkeep(async (handle) => {
    for (const { name, source } of files) {
      const bytes = await readFile(source);
      try {
        await writeWorkspaceFile(handle, name, bytes, null);
        copied[name] = sha256(bytes);
      } catch (error) {
        // The session's own file of that name stays.
        if (problemOf(error).code !== 'stale') throw error;
      }
    }
  });
  bench.sessions.update(id, { workspace: { ...workspace, origin: { ...workspace.origin, copied } } });
}
