import { foldersWith, outermost } from '../layout.ts';
import {
  at,
  type Finding,
  has,
  inFolder,
  officialImage,
  type Project,
  peek,
  portInSource,
  quote,
  serviceName,
} from './finding.ts';

export function fromGo(project: Project): Promise<Finding[]> {
  return Promise.all(
    outermost(foldersWith(project.layout, ['go.mod'], 1)).map(async (path) => {
      const file = at(path, 'go.mod');
      const version = /^go (\d+\.\d+)/m.exec(await peek(project, path, 'go.mod'))?.[1] ?? '1';
      const programs = [
        '.',
        ...[...(project.layout.get(at(path, 'cmd')) ?? [])].map((name) => `./cmd/${name}`),
      ];
      const services: Finding['services'] = {};
      for (const program of programs.filter((each) => has(project, path, `${each}/main.go`))) {
        const port = portInSource(await peek(project, path, `${program}/main.go`));
        // A program that listens nowhere may be a tool that should not run by itself.
        if (port)
          services[serviceName(program === '.' ? path : program)] = {
            command: `go run ${quote(program)}`,
            port,
            ...(path && { cwd: path }),
            frontend: true,
          };
      }
      return {
        file,
        runtime: { kind: 'go', image: officialImage('golang', version), file },
        install: [inFolder(path, 'go mod download')],
        services,
        check: inFolder(path, 'go test ./...'),
      };
    }),
  );
}
