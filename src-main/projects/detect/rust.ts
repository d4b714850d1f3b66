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
  serviceName,
} from './finding.ts';

export function fromRust(project: Project): Promise<Finding[]> {
  // Beside a package.json, a crate further down is a native module or a Tauri shell.
  const depth = has(project, '', 'package.json') ? 0 : 1;
  return Promise.all(
    outermost(foldersWith(project.layout, ['Cargo.toml'], depth)).map(async (path) => {
      const file = at(path, 'Cargo.toml');
      const port = portInSource(await peek(project, path, 'src/main.rs'));
      return {
        file,
        // Its rustup follows a rust-toolchain file during setup.
        runtime: { kind: 'rust', image: officialImage('rust', '1'), file },
        install: [inFolder(path, has(project, path, 'Cargo.lock') ? 'cargo fetch --locked' : 'cargo fetch')],
        services: port
          ? {
              [serviceName(path)]: { command: 'cargo run', port, ...(path && { cwd: path }), frontend: true },
            }
          : {},
        check: inFolder(path, 'cargo test'),
      };
    }),
  );
}
