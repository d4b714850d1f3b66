import { foldersWith, outermost, PYTHON_FILES } from '../layout.ts';
import {
  at,
  type Finding,
  has,
  inFolder,
  officialImage,
  type Project,
  peek,
  pinnedVersion,
  quote,
  serviceName,
} from './finding.ts';

/** The default image has Python 3.11. */
const DEFAULT_MINOR = 11;
/** What an image brings, such as Debian's own builds, counts as installed. */
const MAKE_VIRTUALENV = 'python3 -m venv --system-site-packages .venv';
const REQUIREMENTS = [
  ['requirements.txt', 'requirements-dev.txt', 'requirements_dev.txt', 'dev-requirements.txt'],
  ['requirements/local.txt'],
  ['requirements/dev.txt'],
  ['requirements/development.txt'],
  ['requirements/base.txt'],
];
const ENTRY_FILES = [
  'main.py',
  'app.py',
  'app/main.py',
  'src/main.py',
  'server.py',
  'streamlit_app.py',
  'app/__init__.py',
];

const fetchTool = (name: string) =>
  `python3 -m venv "$BERTH_TOOLS/python" && "$BERTH_TOOLS/python/bin/pip" install ${name}`;

/** The file that decides how to install, and the commands. `app` is where manage.py is, seen from `path`. */
function installer(project: Project, path: string, app: string, pyproject: string) {
  const plan = (file: string, command: string, tool?: string) => ({
    installFile: at(path, file),
    tools: tool ? [fetchTool(tool)] : [],
    install: [inFolder(path, command)],
  });
  if (has(project, path, 'uv.lock')) return plan('uv.lock', 'uv sync --frozen', 'uv');
  if (has(project, path, 'poetry.lock'))
    return plan('poetry.lock', `${MAKE_VIRTUALENV} && poetry install --no-root`, 'poetry');
  if (has(project, path, 'Pipfile')) {
    const command = has(project, path, 'Pipfile.lock') ? 'sync' : 'install --skip-lock';
    return plan('Pipfile', `${MAKE_VIRTUALENV} && pipenv ${command} --dev`, 'pipenv');
  }
  const files = ['', app]
    .flatMap((folder) =>
      REQUIREMENTS.map((names) =>
        names.map((name) => at(folder, name)).filter((name) => has(project, path, name)),
      ),
    )
    .find((found) => found.length > 0);
  const pip = `${MAKE_VIRTUALENV} && .venv/bin/python -m pip install`;
  if (files?.[0]) return plan(files[0], `${pip} ${files.map((file) => `-r ${quote(file)}`).join(' ')}`);
  if (/^\[(project|build-system)\]/m.test(pyproject)) return plan('pyproject.toml', `${pip} -e .`);
  return has(project, path, at(app, 'manage.py')) ? plan(at(app, 'manage.py'), `${pip} django`) : null;
}

async function serverIn(project: Project, path: string): Promise<Pick<Finding, 'services' | 'file'> | null> {
  for (const name of ENTRY_FILES.filter((each) => has(project, path, each))) {
    const source = await peek(project, path, name);
    const module = name.replace(/(\/__init__)?\.py$/, '').replaceAll('/', '.');
    const fastApi = /^(\w+)(?:: \w+)? = FastAPI\(/m.exec(source)?.[1];
    const [command, port] = fastApi
      ? [`python -m uvicorn ${module}:${fastApi} --reload --port $PORT`, 8000]
      : /\bFlask\(/.test(source)
        ? [`python -m flask --app ${module} run --debug --port $PORT`, 5000]
        : /^import streamlit/m.test(source)
          ? [`python -m streamlit run ${name} --server.headless true --server.port $PORT`, 8501]
          : [];
    if (command)
      return {
        file: at(path, name),
        services: {
          [serviceName(path)]: { command, port, ...(path && { cwd: path }), frontend: true, movable: '' },
        },
      };
  }
  return null;
}

async function fromFolder(project: Project, path: string): Promise<Finding[]> {
  const django = foldersWith(project.layout, ['manage.py'], 3).find(
    (each) => !path || `${each}/`.startsWith(`${path}/`),
  );
  const pyproject = await peek(project, path, 'pyproject.toml');
  const install = installer(project, path, django?.slice(path.length).replace(/^\//, '') ?? '', pyproject);
  if (!install) return [];

  const pinned = await pinnedVersion(project, path, ['.python-version'], 'python');
  const least = Number(/^(?:requires-)?python ?= ?["'][>~=^ ]*3\.(\d+)/m.exec(pyproject)?.[1] ?? 0);
  const minor = Number(/3\.(\d+)/.exec(pinned?.version ?? '')?.[1] ?? Math.max(least, DEFAULT_MINOR));
  // uv fetches the right Python itself.
  const other = minor !== DEFAULT_MINOR && !install.installFile.endsWith('uv.lock');
  const file = pinned?.file ?? at(path, 'pyproject.toml');
  const runtime = {
    kind: 'python' as const,
    image: other ? officialImage('python', `3.${minor}`) : null,
    file,
  };
  const pytest =
    pyproject.includes('pytest') || ['pytest.ini', 'conftest.py'].some((name) => has(project, path, name));
  const base = {
    file: install.installFile,
    runtime,
    ...install,
    check: pytest ? inFolder(path, 'python -m pytest') : undefined,
  };
  if (django === undefined) return [{ ...base, ...(await serverIn(project, path)) }];

  const web = {
    command: 'python manage.py runserver $PORT',
    port: 8000,
    ...(django && { cwd: django }),
    frontend: true,
    movable: '',
  };
  return [
    {
      ...base,
      file: at(django, 'manage.py'),
      services: { [serviceName(path)]: web },
      migrate: inFolder(django, 'python manage.py migrate --noinput'),
      check: base.check ?? inFolder(django, 'python manage.py test'),
    },
  ];
}

export async function fromPython(project: Project): Promise<Finding[]> {
  const paths = outermost(foldersWith(project.layout, PYTHON_FILES));
  return (await Promise.all(paths.map((path) => fromFolder(project, path)))).flat();
}
