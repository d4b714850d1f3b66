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
  const apps = foldersWith(project.layout, ['Gemfile'], 1).filter((way) =>
    has(project, way, 'config/application.rb'),
  );
  return Promise.all(
    outermost(apps).map(async (way) => {
      const file = at(way, 'Gemfile');
      const pinned = await pinnedVersion(project, way, ['.ruby-version'], 'ruby');
      const stated = /^ruby ["']([^"']+)/m.exec(await peek(project, way, 'Gemfile'))?.[1];
      const version = /\d+(\.\d+){1,2}/.exec(pinned?.version ?? stated ?? '')?.[0] ?? '3';
      // A pid file outlives a stopped sandbox, and Rails would refuse to start beside it.
      const command = 'bundle exec rails server --port $PORT --pid /dev/shm/rails-$PORT.pid';
      return {
        file,
        runtime: { kind: 'ruby', image: officialImage('ruby', version), file: pinned?.file ?? file },
        install: [inFolder(way, 'bundle install')],
        services: {
          [serviceName(way)]: { command, port: 3000, ...(way && { cwd: way }), frontend: true, movable: '' },
        },
        migrate: has(project, way, 'config/database.yml')
          ? inFolder(way, 'bundle exec rails db:prepare')
          : undefined,
        check: inFolder(way, has(project, way, 'spec') ? 'bundle exec rspec' : 'bundle exec rails test'),
      };
    }),
  );
}
