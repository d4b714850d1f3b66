import type { planLanding } from '../git/land.ts';

type Plan = Awaited<ReturnType<typeof planLanding>>;

const section = (heading: string, rows: string[]): string[] =>
  rows.length > 0 ? [heading, ...rows.map((row) => `  ${row.replaceAll('\n', '\\n')}`)] : [];

const withReasons = (files: { path: string; why: string }[]) =>
  files.map(({ path, why }) => `${path}: ${why}`);

/** `null` is the working tree. */
export function takenBackBy({ apply, takenBack }: Plan, branch: string | null) {
  if (branch === null) return apply.takenBack;
  return Object.hasOwn(takenBack, branch) ? takenBack[branch] : undefined;
}

/** What will land on a branch, or with `null` in the working tree, and what stays out. */
export function describePlan(plan: Plan, branch: string | null): string {
  const { apply, checkedOut } = plan;
  const stays = section('Stays out:', [
    ...withReasons(plan.leftOut),
    ...plan.unsaved.map((name) => `${name}: its unsaved edits in the editor`),
    ...(branch === null ? apply.sparse.map((name) => `${name}: deleted outside your sparse checkout`) : []),
  ]);
  if (plan.empty) return ['The session has no work to land.', ...stays].join('\n');

  return [
    ...(checkedOut === plan.branch ? [] : [`The session is on ${checkedOut ?? 'a detached HEAD'}.`]),
    ...section(
      branch === null ? 'Goes into your working tree:' : `Lands on ${branch}:`,
      plan.files.map(({ kind, path }) => `${kind.padEnd(8)}  ${path}`),
    ),
    ...(branch === null
      ? [
          ...section('Replaces lines that you have not committed, and keeps a copy:', apply.replaced),
          ...section('Keeps your own edits to what was applied before:', apply.edited),
        ]
      : [
          ...section('In these commits:', [
            ...plan.commits,
            ...(plan.uncommitted ? ['(uncommitted work)'] : []),
          ]),
          ...section(
            'Your own changes from before the session land too, as a separate commit:',
            plan.carried,
          ),
        ]),
    ...section('Takes back what was landed before:', takenBackBy(plan, branch)?.files ?? []),
    ...stays,
    ...section('Your computer may later run these changed files by itself:', withReasons(plan.autoRuns)),
  ].join('\n');
}
