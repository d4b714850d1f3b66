import type { Task } from './backend.ts';
import type { Handle } from './handle.ts';
import type { Troubles } from './troubles.ts';

/** Runs the `migrate` command. Until it has succeeded once, every start runs it. */
export async function runMigrate(
  { session, update, signal }: Pick<Task, 'session' | 'update' | 'signal'>,
  handle: Handle,
  troubles: Troubles,
  log: (source: string, text: string) => void,
): Promise<void> {
  const { settings } = session();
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
  else if (environment) update({ environment: { ...environment, migrated: true } });
}
