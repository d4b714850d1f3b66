import { createInterface } from 'node:readline/promises';
import { type Command, Option } from 'commander';
import { BerthError } from '../../common/errors.ts';
import { connect } from '../attach.ts';
import { describePlan, takenBackBy } from '../landingPlan.ts';
import { note, print } from '../output.ts';

async function askToGoOn(question: string): Promise<void> {
  using terminal = createInterface({ input: process.stdin, output: process.stderr });
  if (!/^y(es)?$/i.test((await terminal.question(`${question} [y/N] `)).trim()))
    throw new BerthError('cancelled', 'Nothing was landed.');
}

interface LandOptions {
  apply?: boolean;
  branch?: string;
  push?: boolean;
  include?: string[];
  replace?: boolean;
  dryRun?: boolean;
  yes?: boolean;
}

async function land(id: string, { apply, branch, push, include, replace, dryRun, yes }: LandOptions) {
  using client = await connect();
  const { git } = client.api;
  const plan = await git.planLanding.mutate({ id, include });
  const target = apply ? null : (branch ?? plan.branch);
  (dryRun ? print : note)(describePlan(plan, target));
  if (plan.empty || dryRun) return;
  const takenBack = takenBackBy(plan, target);
  const refused =
    plan.blocked.length > 0 ||
    (takenBack?.diverged && !replace) ||
    (apply && plan.apply.conflicts.length > 0);
  const weighty = push || plan.autoRuns.length > 0 || takenBack?.files.length;
  if (process.stdin.isTTY && !yes && weighty && !refused)
    await askToGoOn(push ? 'Land and push it?' : 'Land it?');

  const how = apply ? 'apply' : 'branch';
  const landed = await git.land.mutate({ id, how, branch, include, replace, expect: plan.stamp });
  print(
    apply
      ? `Changed ${landed.written} ${landed.written === 1 ? 'file' : 'files'} in your working tree.`
      : landed.branch,
  );
  if (landed.keptAt)
    note(
      `The session had edited changes that you had not committed. Your version is kept at ${landed.keptAt}.`,
    );
  if (push) note(`Pushed to ${(await git.push.mutate({ id, branch: landed.branch })).remote}.`);
}

export function addLandCommands(program: Command): void {
  program
    .command('land')
    .description("bring a session's work, committed or not, into your repository as a branch")
    .argument('<id>')
    .addOption(new Option('--apply', 'write it into your working tree instead').conflicts(['branch', 'push']))
    .option('--branch <name>', "the branch to make, instead of the session's own")
    .option('--push', 'push the branch too, with your own credentials')
    .option('--dry-run', 'only list what would land and what would stay out')
    .option(
      '--include <path>',
      'land this file as the session has it, though it would stay out (repeatable)',
      (name: string, earlier: string[] = []) => [...earlier, name.replace(/^\.\//, '')],
    )
    .option('--replace', 'take back what was landed from commits that the session has left')
    .option('--yes', 'do not ask on a terminal')
    .action(land);

  program
    .command('update')
    .description("merge the newer commits of a session's base branch into it")
    .argument('<id>')
    .action(async (id: string) => {
      using client = await connect();
      const { upToDate, committed, conflicts, behind } = await client.api.git.update.mutate({ id });
      if (committed) note("The session's uncommitted work was committed first.");
      for (const name of behind) note(`The submodule ${name} stays at its old commit.`);
      if (conflicts.length === 0) return print(upToDate ? 'Already up to date.' : 'Updated.');
      throw new BerthError('conflict', 'The update has conflicts in these files.', {
        detail: conflicts.join('\n'),
        fix: 'Resolve and commit them in the session, or run `git merge --abort` there.',
      });
    });
}
