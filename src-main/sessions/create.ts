import path from 'node:path';
import { z } from 'zod';
import { steadyNow } from '../common/clock.ts';
import { BerthError } from '../common/errors.ts';
import { randomId } from '../common/hash.ts';
import type { Repository } from '../git/repository.ts';
import { sessionFolder } from '../store/home.ts';
import type { Workbench } from '../workbench.ts';
import { isOfferable } from './detect/ignored.ts';
import { firstFree, generateName, slugify } from './names.ts';
import { inspectProject } from './project.ts';
import type { Session, Workspace } from './session.ts';
import { NETWORK_MODES, portSchema, settingsSchema } from './settings.ts';

export const nameSchema = z.string().trim().max(120, 'A name has at most 120 characters.');

export const descriptionSchema = z.string().max(100_000, 'A description has at most 100,000 characters.');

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

/** Records a session and, if its settings are approved, starts preparing it. Does not wait for that. */
export async function createSession(bench: Workbench, request: NewSession): Promise<Session> {
  const { home, projects, sessions } = bench;
  const found = await inspectProject(home, projects, request.folder);
  const approval = request.approval ?? { proposed: found.proposed, approved: found.settings };
  const approved = Boolean(request.approval || request.yes || found.unapproved.length === 0);
  const { image, ports = [], copy = [], network = approval.approved.network } = request.overrides ?? {};
  const id = randomId();
  const name = request.name || generateName();

  const { status = 'active' } = request;
  const starts = approved && status === 'active';
  // Before anything is recorded, so that a refusal at the limit leaves nothing.
  using _ = starts ? await bench.sandboxes.reserve(id) : null;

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
    workspace: planWorkspace(bench, { id, name, project: found.project }, found.repository, request),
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
  if (starts) await bench.sandboxes.begin(id, (sandbox) => sandbox.start());
  return sessions.get(id);
}

export function planWorkspace(
  { home, sessions }: Pick<Workbench, 'home' | 'sessions'>,
  { id, name, project }: Pick<Session, 'id' | 'name' | 'project'>,
  repository: Repository | null,
  { inPlace, baseBranch, decrypt }: Pick<NewSession, 'inPlace' | 'baseBranch' | 'decrypt'>,
): Workspace {
  if (inPlace || !repository) return { kind: 'in-place', path: project };
  if (baseBranch && !repository.branches.includes(baseBranch)) {
    throw new BerthError('project', `The project has no branch "${baseBranch}".`);
  }
  return {
    kind: 'clone',
    path: path.join(sessionFolder(home, id), 'workspace'),
    branch: freeBranch(sessions, project, repository.branches, name),
    baseBranch: baseBranch ?? repository.branch,
    origin: null,
    ...(decrypt && { decrypt }),
  };
}

/** A branch for a session of this name that neither the project nor another of its sessions has. */
export function freeBranch(
  sessions: Workbench['sessions'],
  project: string,
  branches: string[],
  name: string,
): string {
  const taken = new Set(branches);
  for (const other of [...sessions.all(), ...sessions.deleted()]) {
    if (other.project === project && other.workspace.kind === 'clone') taken.add(other.workspace.branch);
  }
  return firstFree(`berth/${slugify(name)}`, taken);
}
