import { foldersWith, outermost } from '../layout.ts';
import {
  at,
  type Finding,
  has,
  inFolder,
  officialImage,
  type Project,
  peek,
  pinnedVersion,
  serviceName,
} from './finding.ts';

export function fromRails(project: Project): Promise<Finding[]> {
  const apps = foldersWith(project.layout, ['Gemfile'], 1).filter((path) =>
    has(project, path, 'config/application.rb'),
  );
  return Promise.all(
    outermost(apps).map(async (path) => {
      const file = at(path, 'Gemfile');
      const pinned = await pinnedVersion(project, path, ['.ruby-version'], 'ruby');
      const stated = /^ruby ["']([^"']+)/m.exec(await peek(project, path, 'Gemfile'))?.[1];
      const version = /\d+(\.\d+){1,2}/.exec(pinned?.version ?? stated ?? '')?.[0] ?? '3';
      // A pid file outlives a stopped sandbox, and Rails would refuse to start beside it.
      const command = 'bundle exec rails server --port $PORT --pid /dev/shm/rails-$PORT.pid';
      return {
        file,
        runtime: { kind: 'ruby', image: officialImage('ruby', version), file: pinned?.file ?? file },
        install: [inFolder(path, 'bundle install')],
        services: {
          [serviceName(path)]: {
            command,
            port: 3000,
            ...(path && { cwd: path }),
            frontend: true,
            movable: '',
          },
        },
        migrate: has(project, path, 'config/database.yml')
          ? inFolder(path, 'bundle exec rails db:prepare')
          : undefined,
        check: inFolder(path, has(project, path, 'spec') ? 'bundle exec rspec' : 'bundle exec rails test'),
      };
    }),
  );
}
