import { existsSync } from 'node:fs';
import { cp, rename, rm } from 'node:fs/promises';
import path from 'node:path';
import { resourceFile } from '../common/installation.ts';
import { logged } from '../common/log.ts';
import { git } from '../repository/host.ts';
import type { Home } from '../store/home.ts';
import type { ProjectStore } from '../store/projects.ts';
import { propose } from './proposal.ts';

/** The user's own copy of the sample, made on first use. It lies beside the data folder, since no project can lie in it. */
export async function ensureSample(home: Home, projects: ProjectStore): Promise<string> {
  const folder = path.join(`${home.data}-projects`, 'sample');
  if (existsSync(folder)) return folder;
  const draft = `${folder}.new`;
  await rm(draft, { recursive: true, force: true });
  await cp(resourceFile('sample'), draft, { recursive: true });
  // Without git the sample opens in place.
  await commitAll(draft).catch(logged('Making the sample a repository'));
  await rename(draft, folder);
  // Only as it ships is it approved; a later change to it is asked about like any project's.
  const { settings } = await propose(folder);
  projects.approve(folder, { proposed: settings, approved: settings });
  return folder;
}

async function commitAll(folder: string): Promise<void> {
  const author = ['-c', 'user.name=Berth', '-c', 'user.email=berth@localhost', '-c', 'commit.gpgSign=false'];
  await git(folder, ['init', '--initial-branch=main']);
  await git(folder, ['add', '--all']);
  await git(folder, [...author, 'commit', '--message=Start the sample']);
}
