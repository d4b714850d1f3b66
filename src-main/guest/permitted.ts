import { errnoOf } from '../common/errors.ts';

/**
 * For a change of mode or owner. A Windows drive, as a Podman machine sees it, may refuse any; and a user other than
 * root cannot have changed what it does not own, so there is nothing to put back.
 */
export function ifPermitted(change: () => void): void {
  try {
    change();
  } catch (error) {
    if (errnoOf(error) !== 'EPERM') throw error;
  }
}

/** One path that the sandbox may not change must not keep the others from coming back. */
export function falseIfForbidden(error: unknown): false {
  if (['EACCES', 'EPERM', 'EROFS', 'EBUSY'].includes(errnoOf(error) ?? '')) return false;
  throw error;
}
