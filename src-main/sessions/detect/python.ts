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

/** The file that decides how to install, and the commands. `app` is where manage.py is, seen from `way`. */
function installer(project: Project, way: string, app: string, pyproject: string) {
  const plan = (file: string, command: string, tool?: string) => ({
    installFile: at(way, file),
    tools: tool ? [fetchTool(tool)] : [],
    install: [inFolder(way, command)],
  });
  if (has(project, way, 'uv.lock')) return plan('uv.lock', 'uv sync --frozen', 'uv');
  if (has(project, way, 'poetry.lock'))
    return plan('poetry.lock', `${MAKE_VIRTUALENV} && poetry install --no-root`, 'poetry');
  if (has(project, way, 'Pipfile')) {
    const command = has(project, way, 'Pipfile.lock') ? 'sync' : 'install --skip-lock';
    return plan('Pipfile', `${MAKE_VIRTUALENV} && pipenv ${command} --dev`, 'pipenv');
  }
  const files = ['', app]
    .flatMap((folder) =>
      REQUIREMENTS.map((names) =>
        names.map((name) => at(folder, name)).filter((name) => has(project, way, name)),
      ),
    )
    .find((found) => found.length > 0);
  const pip = `${MAKE_VIRTUALENV} && .venv/bin/python -m pip install`;
  if (files?.[0]) return plan(files[0], `${pip} ${files.map((file) => `-r ${quote(file)}`).join(' ')}`);
  if (/^\[(project|build-system)\]/m.test(pyproject)) return plan('pyproject.toml', `${pip} -e .`);
  return has(project, way, at(app, 'manage.py')) ? plan(at(app, 'manage.py'), `${pip} django`) : null;
}

async function serverIn(project: Project, way: string): Promise<Pick<Finding, 'services' | 'file'> | null> {
  for (const name of ENTRY_FILES.filter((each) => has(project, way, each))) {
    const source = await peek(project, way, name);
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
        file: at(way, name),
        services: {
          [serviceName(way)]: { command, port, ...(way && { cwd: way }), frontend: true, movable: '' },
        },
      };
  }
  return null;
}

async function fromFolder(project: Project, way: string): Promise<Finding[]> {
  const django = foldersWith(project.layout, ['manage.py'], 3).find(
    (each) => !way || `${each}/`.startsWith(`${way}/`),
  );
  const pyproject = await peek(project, way, 'pyproject.toml');
  const install = installer(project, way, django?.slice(way.length).replace(/^\//, '') ?? '', pyproject);
  if (!install) return [];

  const pinned = await pinnedVersion(project, way, ['.python-version'], 'python');
  const least = Number(/^(?:requires-)?python ?= ?["'][>~=^ ]*3\.(\d+)/m.exec(pyproject)?.[1] ?? 0);
  const minor = Number(/3\.(\d+)/.exec(pinned?.version ?? '')?.[1] ?? Math.max(least, DEFAULT_MINOR));
  // uv fetches the right Python itself.
  const other = minor !== DEFAULT_MINOR && !install.installFile.endsWith('uv.lock');
  const file = pinned?.file ?? at(way, 'pyproject.toml');
  const runtime = {
    kind: 'python' as const,
    image: other ? officialImage('python', `3.${minor}`) : null,
    file,
  };
  const pytest =
    pyproject.includes('pytest') || ['pytest.ini', 'conftest.py'].some((name) => has(project, way, name));
  const base = {
    file: install.installFile,
    runtime,
    ...install,
    check: pytest ? inFolder(way, 'python -m pytest') : undefined,
  };
  if (django === undefined) return [{ ...base, ...(await serverIn(project, way)) }];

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
      services: { [serviceName(way)]: web },
      migrate: inFolder(django, 'python manage.py migrate --noinput'),
      check: base.check ?? inFolder(django, 'python manage.py test'),
    },
  ];
}

export async function fromPython(project: Project): Promise<Finding[]> {
  const ways = outermost(foldersWith(project.layout, PYTHON_FILES));
  return (await Promise.all(ways.map((way) => fromFolder(project, way)))).flat();
}
