import { initial } from './migrations/001-initial.ts';

/** Entry N takes the database from version N to N + 1. A released entry never changes. */
export const MIGRATIONS: readonly string[] = [initial];
