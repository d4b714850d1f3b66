import { firstFree } from '../../common/sessionNames.ts';
import type { Settings } from '../../model/settings.ts';
import { type Finding, officialImage, type Project, type Statement } from './finding.ts';

const AND = ' &&\n';

function imageFor(project: Project, findings: Finding[]): Statement[] {
  const runtimes = findings.flatMap(({ runtime }) => runtime ?? []);
  const nodes = runtimes.filter(({ kind }) => kind === 'node');
  const node = nodes.find(({ image }) => image) ?? nodes[0];
  const others = runtimes.filter(({ kind }) => kind !== 'node');
  const main = others.find(({ image }) => image) ?? (node?.image ? others[0] : undefined);
  if (!main) return node?.image ? [{ file: node.file, settings: { image: node.image } }] : [];
  for (const { kind, file } of others) {
    if (kind !== main.kind)
      project.notes.push({
        file,
        text: `The proposed image has no ${kind}. Give one that has all that the project needs.`,
      });
  }
  const image = main.image ?? officialImage('python', '3.11');
  if (!node) return [{ file: main.file, settings: { image } }];
  const contents = `FROM ${image}\nCOPY --from=${node.image ?? officialImage('node', '24')} /usr/local /opt/node\nENV PATH=/opt/node/bin:$PATH\n`;
  return [
    { file: `${main.file}, ${node.file}`, settings: { containerfile: { path: 'Containerfile', contents } } },
  ];
}

/** Gives each service a name and a port of its own. Those that cannot move choose first. */
function servicesOf(findings: Finding[], takenPorts: number[], takenNames: string[]): Settings['services'] {
  const all = findings.flatMap(({ services = {} }) => Object.entries(services));
  const ports = new Set([
    ...takenPorts,
    ...all.flatMap(([, { port, movable }]) => (port && movable === undefined ? port : [])),
  ]);
  const services: Settings['services'] = {};
  // The app named web keeps its usual port, and Preview opens it first.
  for (const [name, { movable, ...service }] of all.toSorted(
    ([a], [b]) => Number(b === 'web') - Number(a === 'web'),
  )) {
    if (service.port && movable !== undefined) {
      if (ports.has(service.port)) service.command += movable;
      while (ports.has(service.port)) service.port++;
      ports.add(service.port);
    }
    services[
      firstFree(name, new Set([...takenNames, 'setup', 'migrate', 'browser', ...Object.keys(services)]))
    ] = service;
  }
  return services;
}

/** Makes one set of settings from the parts of a project. `create` is what a dev container runs when it is made. */
export function combine(
  project: Project,
  findings: Finding[],
  taken: { ports: number[]; names: string[] },
  create?: Statement,
): Statement[] {
  const filesOf = (gives: (finding: Finding) => unknown, file = (finding: Finding) => finding.file) =>
    [...new Set(findings.filter(gives).map(file))].join(', ');
  const joined = (name: 'migrate' | 'check') => ({
    file: filesOf((each) => each[name]),
    settings: { [name]: findings.flatMap((each) => each[name] ?? []).join(AND) },
  });
  const own = create?.settings.setup ?? '';
  const installsItself = /\b(install|ci|sync|setup|bootstrap|bundle)\b|^yarn$/.test(own);
  const commandsOf = ({ tools = [], install = [] }: Finding) =>
    installsItself ? tools : [...tools, ...install];
  const setupFiles = [
    filesOf(
      (each) => commandsOf(each).length,
      (each) => each.installFile ?? each.file,
    ),
    own && create?.file,
  ];
  const hasImage = create?.settings.image || create?.settings.containerfile;
  return [
    ...(hasImage ? [] : imageFor(project, findings)),
    {
      file: setupFiles.filter(Boolean).join(', '),
      settings: { setup: [...new Set(findings.flatMap(commandsOf)), own].filter(Boolean).join(AND) },
    },
    {
      file: filesOf(({ services = {} }) => Object.keys(services).length),
      settings: { services: servicesOf(findings, taken.ports, taken.names) },
    },
    joined('migrate'),
    joined('check'),
  ];
}
