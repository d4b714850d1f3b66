import type { z } from 'zod';
import { BerthError, messageOf } from '../common/errors.ts';
import { readProjectText } from './projectFile.ts';

/** A project's YAML file, checked against a schema, or `null` if there is none. */
export async function readYamlFile<Schema extends z.ZodType>(
  project: string,
  name: string,
  schema: Schema,
): Promise<z.output<Schema> | null> {
  const text = await readProjectText(project, name);
  if (text === null) return null;
  const broken = (why: string) =>
    new BerthError('project', `${name}: ${why}`, { fix: `Correct ${name} and try again.` });
  const { default: yaml } = await import('yaml');
  let value: unknown;
  try {
    value = yaml.parse(text, { merge: true, logLevel: 'error', uniqueKeys: false });
  } catch (error) {
    throw broken(messageOf(error).replace(/:?\n.*/s, '.'));
  }
  const result = schema.safeParse(value ?? {});
  if (result.success) return result.data;
  const [issue] = result.error.issues as [z.core.$ZodIssue];
  throw broken(issue.path.length > 0 ? `"${issue.path.join('.')}": ${issue.message}` : issue.message);
}
