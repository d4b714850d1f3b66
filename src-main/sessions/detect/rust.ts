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
    outermost(foldersWith(project.layout, ['Cargo.toml'], depth)).map(async (way) => {
      const file = at(way, 'Cargo.toml');
      const port = portInSource(await peek(project, way, 'src/main.rs'));
      return {
        file,
        // Its rustup follows a rust-toolchain file during setup.
        runtime: { kind: 'rust', image: officialImage('rust', '1'), file },
        install: [inFolder(way, has(project, way, 'Cargo.lock') ? 'cargo fetch --locked' : 'cargo fetch')],
        services: port
          ? { [serviceName(way)]: { command: 'cargo run', port, ...(way && { cwd: way }), frontend: true } }
          : {},
        check: inFolder(way, 'cargo test'),
      };
    }),
  );
}
