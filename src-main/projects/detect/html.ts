import { at, type Finding, has, type Project } from './finding.ts';

/** For a project that is nothing else. */
export function fromHtml(project: Project): Finding[] {
  const path = ['', 'public', 'site', 'www', 'docs'].find((each) => has(project, each, 'index.html'));
  const page =
    path === undefined
      ? [...(project.layout.get('') ?? [])].find((name) => /\.html?$/i.test(name))
      : at(path, 'index.html');
  if (!page) return [];
  const web = {
    command: 'python3 -m http.server $PORT',
    port: 5500,
    ...(path && { cwd: path }),
    frontend: true,
    movable: '',
  };
  return [{ file: page, services: { web } }];
}
