import { readFile } from 'node:fs/promises';
import type { AgentDefinition } from '../agent/external/presets.ts';
import { setupWith } from '../agent/external/presets.ts';
import { BerthError, problemOf } from '../common/errors.ts';
import { sha256 } from '../common/hash.ts';
import { proposedCopies } from '../model/copies.ts';
import { changedManifests } from '../model/environment.ts';
import { isUp } from '../model/sandboxState.ts';
import type { Session } from '../model/session.ts';
import { requireActive } from '../model/session.ts';
import type { Settings } from '../model/settings.ts';
import { differences } from '../model/settings.ts';
import { filesToCopy } from '../projects/copies.ts';
import { isOfferable } from '../projects/detect/ignored.ts';
import { propose, withApproval } from '../projects/proposal.ts';
import type { Sandboxes } from '../sandbox/sandboxes.ts';
import { writeWorkspaceFile } from '../sandbox/workspaceFiles.ts';
import type { Home } from '../store/home.ts';
import type { ProjectStore } from '../store/projects.ts';
import type { SessionStore } from '../store/sessions.ts';

export interface Edit {
  settings?: Settings;
  /** Rebuild even if the settings do not need it. */
  rebuild?: boolean;
  /** The user agreed that an offline session is connected while setup runs. */
  connect?: boolean;
}

interface Needs {
  home: Home;
  projects: ProjectStore;
  sessions: SessionStore;
  sandboxes: Sandboxes;
}

/** Changes a session's settings. */
export class SessionEditor {
  constructor(private readonly needs: Needs) {}

  /** Approves a waiting session's settings, as they were shown or with the user's edits, and prepares it. */
  async approve(id: string, edited?: Settings): Promise<void> {
    const { project, proposed, settings, status } = this.needs.sessions.get(id);
    if (!proposed) throw new BerthError('conflict', 'This session is not waiting for approval.');
    using _ = status === 'active' ? await this.needs.sandboxes.reserve(id) : null;
    if (edited) this.#withholdNewCopies(this.needs.sessions.get(id), edited);
    // Options of the command line are in `settings` too, but belong to this session alone.
    const approved = edited ?? withApproval(proposed, this.needs.projects.approvalOf(project)).settings;
    this.needs.projects.approve(project, { proposed, approved });
    this.needs.sessions.update(id, {
      settings: edited ?? settings,
      proposed: undefined,
      state: { kind: 'unprepared' },
    });
    if (status === 'active') await this.needs.sandboxes.startInBackground(id, (sandbox) => sandbox.start());
  }

  /** What it takes to give a session these settings. */
  async planRebuild(id: string, wanted?: Settings) {
    const { session, backend } = this.needs.sandboxes.of(id);
    const settings = wanted ?? session.settings;
    const { environment } = session;
    const built = { ...settings, ...environment?.builtFrom };
    return {
      /** The settings differ in what only a rebuild applies. */
      needed:
        !environment ||
        differences(settings, built).some((name) => differences(settings, session.settings).includes(name)),
      changedManifests: environment
        ? changedManifests(environment.manifests, await backend.workspaces.manifests(session))
        : [],
      /** Rebuilding gives the network to a workspace that has been worked in offline. */
      connects: Boolean(environment && settings.network === 'offline' && settings.setup),
    };
  }

  /** Applies settings, keeping the workspace. A rebuild goes on after this returns. */
  async edit(id: string, edit: Edit): Promise<void> {
    const before = this.needs.sessions.get(id);
    if (before.proposed) return this.approve(id, edit.settings);
    const settings = edit.settings ?? before.settings;
    const plan = await this.planRebuild(id, settings);
    // A task that has not been started has nothing to rebuild.
    const rebuild =
      (edit.rebuild || plan.needed) && (before.status === 'active' || before.environment !== null);
    if (rebuild) requireActive(before);
    if (rebuild && plan.connects && !edit.connect) {
      throw new BerthError('conflict', 'Rebuilding connects this offline session while setup runs.', {
        fix: 'Confirm the connection to go on.',
      });
    }
    const sandbox = this.needs.sandboxes.of(id);
    await this.#copyNewFiles(before, settings);
    this.#withholdNewCopies(before, settings);
    await this.#remember(before, settings);
    if (rebuild) return await this.needs.sandboxes.startInBackground(id, () => sandbox.rebuild(settings));
    await sandbox.configure(settings);
    // In place, `copy` decides which secret files are covered, and mounts are fixed while a machine runs.
    const ticked =
      before.workspace.kind === 'in-place' && differences(before.settings, settings).includes('copy');
    if (ticked && isUp(sandbox.state)) await sandbox.stop(false).then(() => sandbox.start());
  }

  /** Adds an agent to the session's setup and rebuilds. `connect` is the consent that an offline session needs. */
  installAgent(id: string, agent: AgentDefinition, connect?: boolean): Promise<void> {
    const { settings } = this.needs.sessions.get(id);
    const setup = setupWith(settings.setup, agent);
    return this.edit(id, { settings: { ...settings, setup }, rebuild: true, connect });
  }

  /** Lets the session's setup see the ignored files that were kept from it. A rebuild has to follow. */
  giveCopiesToSetup(id: string): void {
    const { sessions } = this.needs;
    sessions.update(id, { proposedCopies: { names: proposedCopies(sessions.get(id)), forSetup: true } });
  }

  /** Ignored files that the user adds later are kept from setup like those that Berth proposed at the start. */
  #withholdNewCopies({ id, settings: before, proposedCopies }: Session, { copy }: Settings) {
    const { sessions } = this.needs;
    const added = copy.filter((name) => isOfferable(name) && !before.copy.includes(name));
    if (added.length === 0) return;
    const { names = [], forSetup = false } = proposedCopies ?? {};
    sessions.update(id, { proposedCopies: { names: [...names, ...added], forSetup } });
  }

  /** Edits carry over to the project's next session. */
  async #remember({ project, settings: before }: Session, settings: Settings) {
    const { projects } = this.needs;
    const last = projects.approvalOf(project);
    if (!last) return;
    const current = await propose(project).catch(() => null);
    const edited = differences(before, settings);
    // Taking over what the project now asks for approves that, too.
    const adopted = edited.filter(
      (name) => current && !differences(current.settings, settings).includes(name),
    );
    const pick = (names: typeof edited) => Object.fromEntries(names.map((name) => [name, settings[name]]));
    projects.approve(project, {
      proposed: { ...last.proposed, ...pick(adopted) },
      approved: { ...last.approved, ...pick(edited) },
    });
  }

  async #copyNewFiles({ id, project, workspace, settings: before }: Session, settings: Settings) {
    const added = settings.copy.filter((name) => !before.copy.includes(name));
    if (workspace.kind !== 'clone' || !workspace.origin || added.length === 0) return;
    const copied = { ...workspace.origin.copied };
    const files = await filesToCopy(this.needs.home, project, added);
    await this.needs.sandboxes.of(id).runJob(async (handle) => {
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
    this.needs.sessions.update(id, { workspace: { ...workspace, origin: { ...workspace.origin, copied } } });
  }
}
