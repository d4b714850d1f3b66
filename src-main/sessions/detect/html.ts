import { at, type Finding, has, type Project } from './finding.ts';

/** For a project that is nothing else. */
export function fromHtml(project: Project): Finding[] {
  const way = ['', 'public', 'site', 'www', 'docs'].find((each) => has(project, each, 'index.html'));
  const page =
    way === undefined
      ? [...(project.layout.get('') ?? [])].find((name) => /\.html?$/i.test(name))
      : at(way, 'index.html');
  if (!page) return [];
  const web = {
    command: 'python3 -m http.server $PORT',
    port: 5500,
    ...(way && { cwd: way }),
    frontend: true,
    movable: '',
  };
  return [{ file: page, services: { web } }];
}
