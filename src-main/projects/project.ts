import { realpath, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';
import { BerthError, nullIfMissing } from '../common/errors.ts';
import { pathBelow } from '../common/paths.ts';
import { describeRepository } from '../repository/repository.ts';
import type { Home } from '../store/home.ts';
import type { ProjectStore } from '../store/projects.ts';
import { ignoredFiles } from './detect/ignored.ts';
import { findSensitive, productionSecrets } from './detect/sensitive.ts';
import { scanLayout } from './layout.ts';
import { propose, withApproval } from './proposal.ts';

/** The real path of a folder that can be a project. */
export async function resolveProject(home: Home, folder: string): Promise<string> {
  const named = folder.replace(/^~(?=$|[\\/])/, homedir);
  if (!path.isAbsolute(named) || named.includes('\0')) {
    throw new BerthError('invalid', `"${folder}" is not a full path to a folder.`);
  }
  const real = await realpath(named).catch(nullIfMissing);
  if (real === null) {
    throw new BerthError('project', `The folder ${named} does not exist.`, {
      fix: 'If it was moved, move it back or open it at its new place.',
    });
  }
  if (!(await stat(real)).isDirectory()) throw new BerthError('project', `${named} is a file, not a folder.`);
  const own = [home.data, home.runtime].find((each) => pathBelow(each, real) !== null);
  if (own) {
    throw new BerthError('project', `${named} is part of Berth's own folder, ${own}.`, {
      fix: 'Move the project somewhere else.',
    });
  }
  return real;
}

/** All that the New session dialog shows about a folder. */
export async function inspectProject(home: Home, projects: ProjectStore, folder: string) {
  const project = await resolveProject(home, folder);
  const [layout, repository] = await Promise.all([
    scanLayout(project, [home.data, home.runtime]),
    describeRepository(project),
  ]);
  const [proposal, offered, secrets] = await Promise.all([
    propose(project, layout),
    repository && ignoredFiles(project, layout),
    findSensitive(project, [home.data, home.runtime]).then((found) => productionSecrets(project, found)),
  ]);
  const ignored = [
    ...(offered ?? []).flatMap((each) =>
      secrets.includes(each.name) ? [] : { ...each, hiddenInPlace: false },
    ),
    ...secrets.map((name) => ({ name, suggested: false, hiddenInPlace: true })),
  ];
  const last = projects.approvalOf(project);
  return {
    project,
    name: path.basename(project),
    repository,
    proposed: proposal.settings,
    sources: proposal.sources,
    notes: proposal.notes,
    /** Offered for `copy`. A berth.json has said what it wants. */
    ignored: ignored.map((each) => ({ ...each, suggested: each.suggested && !proposal.stated })),
    known: last !== null,
    ...withApproval(proposal.settings, last),
  };
}
