import {
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from 'jsonc-parser';
import type { z } from 'zod';
import { BerthError } from '../common/errors.ts';

/** Parses JSON with comments against a schema. Every complaint names its line. */
export function parseJsonFile<Schema extends z.ZodType>(
  name: string,
  text: string,
  schema: Schema,
): z.output<Schema> {
  const broken = (offset: number, why: string) =>
    new BerthError('project', `${name}, line ${text.slice(0, offset).split(/\r\n?|\n/).length}: ${why}`, {
      fix: `Correct ${name} and try again.`,
    });

  const errors: ParseError[] = [];
  let tree: Node | undefined;
  try {
    tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  } catch {
    throw broken(0, 'it is nested too deeply.');
  }
  const [error] = errors;
  if (error) {
    const words = printParseErrorCode(error.error).replace(/\B[A-Z]/g, ' $&');
    throw broken(error.offset, `${words.toLowerCase()}.`);
  }

  const result = schema.safeParse(tree ? getNodeValue(tree) : {});
  if (result.success) return result.data;
  const [issue] = result.error.issues as [z.core.$ZodIssue];
  const unknown = issue.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [];
  const place = [...issue.path, ...unknown] as (string | number)[];
  // A missing key has no node of its own, so its object stands in.
  const node = tree && (findNodeAtLocation(tree, place) ?? findNodeAtLocation(tree, place.slice(0, -1)));
  const why = unknown.length > 0 ? 'Berth has no such setting.' : issue.message;
  throw broken(node?.offset ?? 0, place.length > 0 ? `"${place.join('.')}": ${why}` : why);
}
