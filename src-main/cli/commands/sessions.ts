import { Argument, type Command } from 'commander';
import { STATUSES, type Status } from '../../model/session.ts';
import type { NetworkMode } from '../../model/settings.ts';
import { connect } from '../attach.ts';
import { describeProblem, print, printJson, table } from '../output.ts';
import { untilReady } from '../prepare.ts';

const NOT_APPLIED = 'not applied on this host';

export function addSessionCommands(program: Command): void {
  program
    .command('ls')
    .description('list the sessions')
    .option('--json', 'print JSON')
    .action(async ({ json }: { json?: boolean }) => {
      using client = await connect();
      const sessions = (await client.api.sessions.list.query()).filter(({ helperOf }) => !helperOf);
      if (json) return printJson(sessions);
      const rows = sessions.map((each) => [
        each.id,
        each.name,
        each.state,
        each.status,
        each.network,
        each.project,
      ]);
      print(table([['ID', 'NAME', 'SANDBOX', 'STATUS', 'NETWORK', 'PROJECT'], ...rows]));
    });

  program
    .command('show')
    .description('describe a session')
    .argument('<id>')
    .option('--json', 'print JSON')
    .action(async (id: string, { json }: { json?: boolean }) => {
      using client = await connect();
      const session = await client.api.sessions.get.query({ id });
      if (json) return printJson(session);
      const { limits, problem } = session;
      const rows = [
        ['Name', session.name],
        ['Status', session.status],
        ['Sandbox', session.state],
        ['Project', session.project],
        ['Workspace', session.workspace],
        ['Branch', session.branch ?? 'in place'],
        [
          'Network',
          session.onlineUntil
            ? `online until ${new Date(session.onlineUntil).toLocaleTimeString()}`
            : session.network,
        ],
        ...session.companions.map((name) => ['Companion', name]),
        ...session.localPorts.map((port) => [`Claimed ${port}`, `http://localhost:${port}`]),
        ...(limits
          ? [
              ['Memory limit', limits.memoryBytes ? `${limits.memoryBytes / 2 ** 30} GiB` : NOT_APPLIED],
              ['Process limit', String(limits.processes ?? NOT_APPLIED)],
            ]
          : []),
        ...session.ports.map(({ port, url }) => [`Port ${port}`, url]),
      ];
      print(table(rows) + (problem ? `\n\n${describeProblem(problem)}` : ''));
      for (const { message } of await client.api.sandbox.troubles.query({ id })) print(`\n${message}`);
    });

  program
    .command('network')
    .description("switch a session's network mode")
    .argument('<id>')
    .addArgument(new Argument('<mode>').choices(['offline', 'online', 'none']))
    .action(async (id: string, mode: NetworkMode) => {
      using client = await connect();
      await client.api.sandbox.setNetwork.mutate({ id, mode });
    });

  program
    .command('resume')
    .description("start a session's sandbox, and wait until it is ready")
    .argument('<id>')
    .option('--last-good', "if its first setup failed, start from the project's last good environment")
    .action(async (id: string, { lastGood }: { lastGood?: boolean }) => {
      using client = await connect();
      await client.api.sandbox.start.mutate({ id, lastGood });
    });

  program
    .command('pause')
    .description("freeze a session's sandbox until it is resumed")
    .argument('<id>')
    .action(async (id: string) => {
      using client = await connect();
      await client.api.sandbox.pause.mutate({ id });
    });

  program
    .command('restart')
    .description("discard a session's container, keeping its workspace; `resume` makes the new one")
    .argument('<id>')
    .action(async (id: string) => {
      using client = await connect();
      await client.api.sandbox.restart.mutate({ id });
    });

  program
    .command('status')
    .description('move a session on the board; only an active one has a sandbox')
    .argument('<id>')
    .addArgument(new Argument('<status>').choices(STATUSES))
    .action(async (id: string, status: Status) => {
      using client = await connect();
      await client.api.sessions.setStatus.mutate({ id, status });
      if (status === 'active') await untilReady(client, id);
    });

  program
    .command('rm')
    .description('delete a session; `restore` can bring it back for 7 days')
    .argument('<id>')
    .option('--force', 'at once and for good, even if it holds work that exists nowhere else')
    .action(async (id: string, { force }: { force?: boolean }) => {
      using client = await connect();
      await client.api.sessions.remove.mutate({ id, force });
    });

  program
    .command('restore')
    .description('bring back a recently deleted session; without an id, list them')
    .argument('[id]')
    .option('--json', 'print JSON')
    .action(async (id: string | undefined, { json }: { json?: boolean }) => {
      using client = await connect();
      if (id !== undefined) {
        const session = await client.api.sessions.restore.mutate({ id });
        return json ? printJson(session) : undefined;
      }
      const deleted = await client.api.sessions.deleted.query();
      if (json) return printJson(deleted);
      const rows = deleted.map((each) => [
        each.id,
        each.name,
        new Date(each.expiresAt).toLocaleString(),
        each.project,
      ]);
      print(table([['ID', 'NAME', 'KEPT UNTIL', 'PROJECT'], ...rows]));
    });
}
