/** A repository's web address, from a remote's in any of git's forms. `null` if it is not on a GitHub. */
export function githubUrl(remote: string): string | null {
  const scp = remote.includes('://') ? null : /^(?:[^@/]+@)?([^:/]+):\/?(.+)$/.exec(remote);
  const url = URL.parse(scp ? `ssh://${scp[1]}/${scp[2]}` : remote);
  if (!url || !/^(https?|git|ssh|git\+ssh):$/.test(url.protocol)) return null;
  const [, owner, name] = /^\/([\w.-]+)\/([\w.-]+?)(?:\.git)?\/?$/.exec(url.pathname) ?? [];
  const web = url.protocol.startsWith('http');
  let host = (web ? url.host : url.hostname).toLowerCase();
  // People with two accounts give GitHub a second name in their ssh settings.
  if (/^(www|ssh)\.github\.com$/.test(host) || (!web && /^github(\.com)?([-_][\w-]+)?$/.test(host)))
    host = 'github.com';
  return owner && /^github\.|\.ghe\.com$/.test(host)
    ? `${web ? url.protocol : 'https:'}//${host}/${owner}/${name}`
    : null;
}

export const branchUrl = (repository: string, branch: string): string =>
  `${repository}/tree/${branch.split('/').map(encodeURIComponent).join('/')}`;
