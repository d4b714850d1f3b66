import { z } from 'zod';

interface Definition<Input extends z.ZodType, Result extends z.ZodType, Message extends z.ZodType> {
  input: Input;
  /** `null` if left out. */
  result?: Result;
  /** What it emits ahead of its result. */
  message?: Message;
  /** Where the result is a list: the part of the input that it must have one item for each of. */
  onePer?: keyof z.output<Input>;
}

/** One entry of the table of operations. */
export function operation<
  Input extends z.ZodType,
  Result extends z.ZodType = z.ZodNull,
  Message extends z.ZodType = z.ZodNever,
>({ input, result, message, onePer }: Definition<Input, Result, Message>) {
  return {
    input,
    result: (result ?? z.null()) as Result,
    message: (message ?? z.never()) as Message,
    onePer: onePer as string | undefined,
  };
}

export const nothing = z.null();
export const strings = z.array(z.string());
export const count = z.int().min(0);
export const port = z.int().min(1).max(65_535);
export const sha256Hex = z.string().regex(/^[0-9a-f]{64}$/);

/** Linux takes no longer path. */
export const MAX_PATH_BYTES = 4096;
