import type { Work } from '../sandbox/context.ts';
import type { Handle } from '../sandbox/handle.ts';
import type { Troubles } from '../sandbox/troubles.ts';

/** Runs the `migrate` command. Until it has succeeded once, every start runs it. */
export async function runMigrate(
  { session, sessions, signal }: Pick<Work, 'session' | 'sessions' | 'signal'>,
  handle: Handle,
  troubles: Troubles,
  log: (source: string, text: string) => void,
): Promise<void> {
  const { id, settings } = session();
  const decoder = new TextDecoder();
  troubles.clear('migrate');
  log('migrate', `$ ${settings.migrate}\n`);
  const code = await handle.run(
    { argv: ['sh', '-c', 'exec sh -c "$0" 2>&1', settings.migrate] },
    { signal, onOutput: (chunk) => log('migrate', decoder.decode(chunk, { stream: true })) },
  );
  const { environment } = session();
  if (code !== 0)
    troubles.raise({
      kind: 'migrate',
      source: 'migrate',
      message: `The migrate command ended with exit code ${code}.`,
    });
  else if (environment) sessions.update(id, { environment: { ...environment, migrated: true } });
}
