import { beforeAll, expect, test } from 'vitest';
import { podman, refusal, useBerth } from '../support/berth.ts';
import { makeProject } from '../support/project.ts';
import { scenario } from '../support/scenario.ts';

const berth = useBerth();
const INTERFACES = 'awk -F: \'NR > 2 { gsub(/ /, ""); print $1 }\' /proc/net/dev | sort | xargs';
const SERVER = `node -e "http.createServer((_, r) => r.end('hello')).listen(8000, '0.0.0.0')"`;

const addressOf = (container) =>
  podman('inspect', '--format={{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}', container);
const reach = async (id, address) =>
  (await berth.run(id, `curl -s --connect-timeout 1 http://${address}:8000`)).stdout;

let offline;
let neighbour;
beforeAll(async () => {
  const services = { web: { command: `${INTERFACES} >> /tmp/service-saw; exec ${SERVER}`, port: 8000 } };
  [offline, neighbour] = await Promise.all([
    berth.open(
      makeProject({
        'berth.json': { setup: `${INTERFACES} > /setup-saw; nohup sleep 999 > /dev/null 2>&1 &`, services },
      }),
    ),
    berth.open(makeProject({ 'berth.json': { network: 'online', services } })),
  ]);
  await Promise.all([offline, neighbour].map(({ id }) => berth.untilListening(id, 8000)));
});

scenario('an offline session beside an online one', (step) => {
  step(
    'offline: setup has the network, nothing after it does, and nothing that setup started lives on',
    async () => {
      expect(await berth.sh(offline.id, 'cat /setup-saw /tmp/service-saw')).toBe('eth0 lo\nlo');
      expect(await berth.sh(offline.id, 'ps ax')).not.toContain('sleep 999');
      expect(await reach(offline.id, '127.0.0.1')).toBe('hello');
    },
  );

  step('the mode switches without a restart, and online sessions cannot reach each other', async () => {
    const { id } = offline;
    const pid = await berth.sh(id, 'pgrep -f createServe[r]');
    expect((await berth.cli(['network', id, 'online'])).code).toBe(0);
    expect(await berth.sh(id, 'awk \'$2 == "00000000" { print $1 }\' /proc/net/route')).toMatch(/^eth/);

    const [own, theirs] = [id, neighbour.id].map((each) => addressOf(berth.container(each)));
    expect([await reach(id, own), await reach(neighbour.id, theirs)]).toEqual(['hello', 'hello']);
    expect(await Promise.all([reach(id, theirs), reach(neighbour.id, own)])).toEqual(['', '']);

    await berth.api.sandbox.setNetwork.mutate({ id, mode: 'offline' });
    expect(await berth.sh(id, INTERFACES)).toBe('lo');
    expect(await berth.sh(id, 'pgrep -f createServe[r]')).toBe(pid);
  });

  step('an offline sandbox that a crash left connected is disconnected before anything runs', async () => {
    const container = berth.container(offline.id);
    await berth.stop('SIGKILL');
    podman('network', 'connect', container, container);
    await berth.start();
    await berth.api.sandbox.start.mutate({ id: offline.id });
    await berth.untilListening(offline.id, 8000);
    expect(await berth.sh(offline.id, 'cat /tmp/service-saw')).toBe('lo\nlo');
    expect(podman('inspect', '--format={{.State.Status}}', berth.container(neighbour.id))).toBe('exited');
  });
});

test('none: no network even for setup, and no port; leaving it keeps what was installed', async () => {
  const project = makeProject({ 'berth.json': { setup: `${INTERFACES} > /setup-saw`, ports: [8000] } });
  const { id, ports } = await berth.open(project, { overrides: { network: 'none' } });
  expect(await berth.sh(id, `cat /setup-saw; ${INTERFACES}; touch /installed`)).toBe('lo\nlo');
  expect(ports).toEqual([]);
  expect((await refusal(berth.api.preview.expose.mutate({ id, port: 8000 }))).code).toBe('conflict');

  await berth.api.sandbox.setNetwork.mutate({ id, mode: 'online' });
  expect(await berth.sh(id, `ls /installed; ${INTERFACES}`)).toBe('/installed\neth0 lo');
  expect((await berth.session(id)).ports).toMatchObject([{ port: 8000 }]);
  await berth.api.sandbox.setNetwork.mutate({ id, mode: 'none' });
  expect([await berth.sh(id, INTERFACES), (await berth.session(id)).ports]).toEqual(['lo', []]);
});
