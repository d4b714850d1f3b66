// The layers of docs/architecture.md. A part imports only parts that are named before it, types included.
const LAYERS = {
  'src-main': [
    ['common', 'protocol'],
    ['model', 'guest', 'store'],
    ['repository', 'projects'],
    ['sandbox'],
    ['backends'],
    ['files', 'git', 'snapshots', 'chat', 'network', 'artifacts', 'awake', 'services', 'terminal', 'preview'],
    ['checkpoints', 'agent', 'share', 'deletion', 'sessions', 'storage', 'ways', 'diagnostics'],
    ['api', 'wiring.ts', 'core.ts', 'hosting.ts', 'cli', 'desktop'],
  ],
  'src-renderer': [
    ['api', 'ui', 'commands', 'navigation', 'draft'],
    [
      'engine',
      'network',
      'sessions',
      'share',
      'sandbox',
      'files',
      'markdown',
      'git',
      'services',
      'terminal',
      'preview',
    ],
    [
      'explorer',
      'artifacts',
      'checkpoints',
      'agent',
      'changes',
      'settings',
      'awake',
      'sessionMenu',
      'storage',
      'tasks',
      'ways',
    ],
    ['shell', 'visitor', 'main.tsx'],
  ],
};

const anyOf = (names) => `(${names.map((name) => name.replace('.', '[.]')).join('|')})(/|$)`;

const layerRules = Object.entries(LAYERS).flatMap(([root, rows]) => {
  const parts = rows.flat();
  return [
    ...parts.map((part, index) => ({
      name: `layers: ${root}/${part} imports only what comes before it`,
      from: { path: `^${root}/${anyOf([part])}` },
      to: { path: `^${root}/`, pathNot: `^${root}/${anyOf(parts.slice(0, index + 1))}` },
    })),
    {
      name: `layers: every part of ${root} has its place in .dependency-cruiser.cjs`,
      from: { path: `^${root}/`, pathNot: `^${root}/${anyOf(parts)}` },
      to: {},
    },
  ];
});

const VALUES = { dependencyTypesNot: ['type-only'] };

const onlyIn = (packageName, folders) => ({
  name: `${packageName} is used only in ${folders.join(' and ')}`,
  from: { pathNot: `^${anyOf(folders)}` },
  to: { path: `(^|node_modules/(@types/)?)${packageName}(/|$)` },
});

module.exports = {
  forbidden: [
    ...layerRules,
    { name: 'no cycle between files', from: {}, to: { circular: true, viaOnly: VALUES } },
    {
      name: 'only wiring.ts names a backend',
      from: { pathNot: '^src-main/(backends/|wiring[.]ts)' },
      to: { path: '^src-main/backends/' },
    },
    {
      name: 'no backend knows another',
      from: { path: '^src-main/backends/([^/]+)/' },
      to: { path: '^src-main/backends/', pathNot: '^src-main/backends/$1/' },
    },
    {
      name: 'the host and the guest share only common and protocol',
      from: { pathNot: '^src-main/guest/' },
      to: { path: '^src-main/guest/' },
    },
    {
      name: 'the guest takes only types from the table of operations, and so starts without its schemas',
      from: { path: '^src-main/guest/' },
      to: { path: '^src-main/(model/|protocol/operations)|node_modules/', ...VALUES },
    },
    {
      name: 'the sandbox knows no path of this computer',
      from: { path: '^src-main/sandbox/' },
      to: { path: '^(node:)?fs(/|$)|^src-main/(repository/|projects/|store/home)' },
    },
    {
      name: 'the window takes only types from src-main',
      from: { path: '^src-renderer/' },
      to: { path: '^src-main/', ...VALUES },
    },
    onlyIn('electron', ['src-main/desktop', 'src-preload']),
    onlyIn('dockerode', ['src-main/backends/podman/engine']),
    onlyIn('better-sqlite3', ['src-main/store']),
  ].map((rule) => ({ ...rule, severity: 'error' })),
  options: { tsPreCompilationDeps: true, doNotFollow: { path: 'node_modules' } },
};
