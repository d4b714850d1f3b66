import { z } from 'zod';
import { steadyNow } from '../common/clock.ts';
import { BerthError } from '../common/errors.ts';
import { randomId } from '../common/hash.ts';
import { generateName, slugify } from '../common/sessionNames.ts';
import { freeBranch } from '../git/branchNames.ts';
import type { Session } from '../model/session.ts';
import { descriptionSchema, nameSchema } from '../model/session.ts';
import { NETWORK_MODES, portSchema, settingsSchema } from '../model/settings.ts';
import type { Workspace } from '../model/workspace.ts';
import { isOfferable } from '../projects/detect/ignored.ts';
import { inspectProject } from '../projects/project.ts';
import type { Repository } from '../repository/repository.ts';
import type { Sandboxes } from '../sandbox/sandboxes.ts';
import type { Home } from '../store/home.ts';
import { cloneFolder } from '../store/home.ts';
import type { ProjectStore } from '../store/projects.ts';
import type { SessionStore } from '../store/sessions.ts';

export const newSessionSchema = z.object({
  /** Only an active session gets a sandbox. */
  status: z.enum(['backlog', 'todo', 'active']).optional(),
  description: descriptionSchema.optional(),
  folder: z.string(),
  name: nameSchema.optional(),
  inPlace: z.boolean().optional(),
  baseBranch: z.string().optional(),
  /** Give a private clone the plain text of the files that the user's git encrypts. */
  decrypt: z.boolean().optional(),
  /** From the dialog: what the user approved, and the proposal that they were looking at. */
  approval: z.object({ proposed: settingsSchema, approved: settingsSchema }).optional(),
  /** From the command line: approves whatever the project asks for. */
  yes: z.boolean().optional(),
  /** For this session alone. */
  overrides: z
    .object({
      image: settingsSchema.shape.image,
      ports: z.array(portSchema),
      copy: settingsSchema.shape.copy,
      network: z.enum(NETWORK_MODES),
    })
    .partial()
    .optional(),
});

export type NewSession = z.infer<typeof newSessionSchema>;

interface Needs {
  home: Home;
  projects: ProjectStore;
  sessions: SessionStore;
  sandboxes: Sandboxes;
}

/** Makes new sessions. */
export class SessionCreator {
  constructor(private readonly needs: Needs) {}

  /** Records a session and, if its settings are approved, starts preparing it. Does not wait for that. */
  async create(request: NewSession): Promise<Session> {
    const { home, projects, sessions } = this.needs;
    const found = await inspectProject(home, projects, request.folder);
    const approval = request.approval ?? { proposed: found.proposed, approved: found.settings };
    const approved = Boolean(request.approval || request.yes || found.unapproved.length === 0);
    const { image, ports = [], copy = [], network = approval.approved.network } = request.overrides ?? {};
    const id = randomId();
    const name = request.name || generateName();

    const { status = 'active' } = request;
    const starts = approved && status === 'active';
    // Before anything is recorded, so that a refusal at the limit leaves nothing.
    using _ = starts ? await this.needs.sandboxes.reserve(id) : null;

    const copies = [...new Set([...approval.approved.copy, ...copy])];
    const session: Session = {
      id,
      slug: `${slugify(request.name || found.name)}-${id}`,
      name,
      nameIsGenerated: !request.name,
      project: found.project,
      status,
      description: request.description ?? '',
      pinned: false,
      awakeMs: 0,
      stateSince: steadyNow(),
      createdAt: Date.now(),
      workspace: this.#planWorkspace({ id, name, project: found.project }, found.repository, request),
      settings: {
        ...approval.approved,
        ...(image && { image, containerfile: null }),
        ports: [...new Set([...approval.approved.ports, ...ports])],
        copy: copies,
        network,
      },
      proposed: approved ? undefined : approval.proposed,
      state: { kind: approved ? 'unprepared' : 'awaiting-approval' },
      environment: null,
      // What a berth.json names is the project's own statement that it needs them.
      proposedCopies: {
        names: copies.filter((each) => isOfferable(each) && !approval.proposed.copy.includes(each)),
        forSetup: false,
      },
    };
    if (approved) projects.approve(found.project, approval);
    sessions.add(session);
    if (starts) await this.needs.sandboxes.startInBackground(id, (sandbox) => sandbox.start());
    return sessions.get(id);
  }

  #planWorkspace(
    { id, name, project }: Pick<Session, 'id' | 'name' | 'project'>,
    repository: Repository | null,
    { inPlace, baseBranch, decrypt }: Pick<NewSession, 'inPlace' | 'baseBranch' | 'decrypt'>,
  ): Workspace {
    const { home, sessions } = this.needs;
    if (inPlace || !repository) return { kind: 'in-place', path: project };
    if (baseBranch && !repository.branches.includes(baseBranch)) {
      throw new BerthError('project', `The project has no branch "${baseBranch}".`);
    }
    return {
      kind: 'clone',
      path: cloneFolder(home, id),
      branch: freeBranch(sessions, project, repository.branches, name),
      baseBranch: baseBranch ?? repository.branch,
      origin: null,
      ...(decrypt && { decrypt }),
    };
  }
}
