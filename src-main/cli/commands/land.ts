import { createInterface } from 'node:readline/promises';
import { type Command, Option } from 'commander';
import { BerthError } from '../../common/errors.ts';
import { connect } from '../attach.ts';
import { note, print } from '../output.ts';

async function askToGoOn(): Promise<void> {
  using terminal = createInterface({ input: process.stdin, output: process.stderr });
  if (!/^y(es)?$/i.test((await terminal.question('Land it? [y/N] ')).trim()))
    throw new BerthError('cancelled', 'Nothing was landed.');
}

interface LandOptions {
  apply?: boolean;
  branch?: string;
  push?: boolean;
  yes?: boolean;
}

export function addLandCommands(program: Command): void {
  program
    .command('land')
    .description("bring a session's work, committed or not, into your repository as a branch")
    .argument('<id>')
    .addOption(new Option('--apply', 'write it into your working tree instead').conflicts(['branch', 'push']))
    .option('--branch <name>', "the branch to make, instead of the session's own")
    .option('--push', 'push the branch too, with your own credentials')
    .option('--yes', 'do not ask about files that your computer may run by itself')
    .action(async (id: string, { apply, branch, push, yes }: LandOptions) => {
      using client = await connect();
      const { git } = client.api;
      const plan = await git.planLanding.mutate({ id });
      for (const name of plan.unsaved) note(`${name} has unsaved edits in the editor, which are left out.`);
      if (plan.empty) return note('The session has no work to land.');
      for (const name of plan.leftOut)
        note(`${name} is a git repository of its own, so its files are left out.`);
      if (plan.autoRuns.length > 0) {
        note('Your computer may later run these changed files by itself:');
        for (const { path, why } of plan.autoRuns) note(`  ${path}: ${why}`);
        if (process.stdin.isTTY && !yes) await askToGoOn();
      }
      const landed = await git.land.mutate({ id, how: apply ? 'apply' : 'branch', branch, expect: plan.tip });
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
    });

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
