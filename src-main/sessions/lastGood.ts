import { changedManifests } from '../model/environment.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';

/** For a session whose first setup or image failed: the environment that it could start from instead. */
export async function lastGoodOffer({ session, backend }: Sandbox) {
  const { state, environment, workspace } = session;
  if (environment || state.kind !== 'failed' || !['setup', 'image'].includes(state.problem.code)) return null;
  const origin = backend.environments.lastGood(session);
  if (!origin) return null;
  const cloned = workspace.kind === 'in-place' || workspace.origin;
  return {
    time: origin.time,
    changedManifests: cloned
      ? changedManifests(origin.manifests, await backend.workspaces.manifests(session))
      : [],
  };
}
