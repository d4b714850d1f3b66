import type { Foundation } from '../foundation.ts';
import { changedManifests } from '../sandbox/manifests.ts';
import { usableSeals } from '../sandbox/seals.ts';
import { manifestsNow } from '../sessions/edit.ts';

/** For a session whose first setup or image failed: the environment that it could start from instead. */
export async function lastGoodOffer({ home, sessions, claims }: Foundation, id: string) {
  const session = sessions.get(id);
  const { state, environment, workspace } = session;
  if (environment || state.kind !== 'failed' || !['setup', 'image'].includes(state.problem.code)) return null;
  const origin = usableSeals(claims, session)[0]?.origin;
  if (!origin) return null;
  const cloned = workspace.kind === 'in-place' || workspace.origin;
  return {
    time: origin.time,
    changedManifests: cloned ? changedManifests(origin.manifests, await manifestsNow(home, session)) : [],
  };
}
