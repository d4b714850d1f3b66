import { z } from 'zod';
import type { Problem } from '../common/errors.ts';
import { PROBLEM_CODES } from '../common/errors.ts';

export const problemSchema: z.ZodType<Problem> = z.object({
  code: z.enum(PROBLEM_CODES),
  message: z.string(),
  fix: z.string().optional(),
  detail: z.string().optional(),
});
