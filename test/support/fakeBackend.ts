import http2 from 'node:http2';
import { duplexPair } from 'node:stream';
import { BerthError } from '../../src-main/common/errors.ts';
import { NO_SETTINGS } from '../../src-main/model/settings.ts';
import { Channel, encodeJson } from '../../src-main/protocol/frames.ts';

const ENVIRONMENT = {
  backend: 'fake',
  opaque: { version: 1 },
  id: 'fake',
  privateFolders: [],
  companionFolders: {},
  migrated: false,
  builtFrom: NO_SETTINGS,
  manifests: {},
  limits: { memoryBytes: null, processes: null },
};

/** A guest in this process that answers every operation with `null`, and watches nothing. */
function guestOn(stream) {
  const session = http2.performServerHandshake(stream).on('error', () => {});
  session.on('stream', (request, headers) => {
    request.on('error', () => {}).resume();
    request.respond({ ':status': 200 });
    if (!headers[':path'].endsWith('.watch')) request.end(encodeJson(Channel.result, null));
  });
  return session;
}

/**
 * A backend whose machines are records. Each call waits for `step`, which decides when it goes on and whether it
 * fails. `misuse` lists the calls that a real engine would have refused, or that would have left something running.
 */
export class FakeBackend {
  capabilities = { freeze: true, inPlace: true, companions: true };
  /** By session: `running` or `paused`, and whether it is connected. */
  machines = new Map();
  jobMachines = 0;
  misuse = [];

  constructor(step = async (_name) => {}) {
    this.step = step;
  }

  async connect() {
    return { version: '1', rootless: true, memoryBytes: 64 * 1024 ** 3, variables: {}, details: null };
  }

  async recordsAreCurrent() {}

  async prepare(task) {
    await this.step('prepare');
    task.signal.throwIfAborted();
    task.update({ environment: ENVIRONMENT });
  }

  async start(task) {
    const { id, environment, deleting } = task.session();
    if (!environment || deleting)
      this.misuse.push(`started ${id} with no environment, or while it is being deleted`);
    this.#end(id);
    const isOnline = () => task.session().settings.network === 'online';
    const record = { status: 'running', online: isOnline(), guests: [] };
    // A start that fails may have got as far as a running container.
    this.machines.set(id, record);
    await this.step('start');
    const current = async (name) => {
      await this.step(name);
      if (this.machines.get(id) !== record) throw new BerthError('engine', 'No such machine.');
    };
    const become = async (name, from, to) => {
      await current(name);
      if (record.status !== from) this.misuse.push(`${name} of a machine that is ${record.status}`);
      record.status = to;
    };
    return {
      companions: new Map(),
      privateFolders: [],
      dial: async (ending) => {
        await current('dial');
        if (record.status !== 'running') this.misuse.push('dialled a paused machine');
        const [near, far] = duplexPair();
        const guest = guestOn(far);
        record.guests.push(ending);
        ending.signal.addEventListener('abort', () => guest.destroy());
        return { stream: Promise.resolve(near) };
      },
      pause: () => become('pause', 'running', 'paused'),
      resume: () => become('resume', 'paused', 'running'),
      refreshStatus: async () => {
        await this.step('inspect');
        return this.machines.get(id) === record ? record.status : 'stopped';
      },
      isIntact: () => true,
      prepareNetwork: async () => this.machines.get(id) === record,
      syncNetwork: async () => {
        await current('network');
        record.online = isOnline();
      },
      expectStop() {},
      detach() {},
    };
  }

  #end(id) {
    this.killGuest(id);
    this.machines.delete(id);
  }

  killGuest(id) {
    for (const ending of this.machines.get(id)?.guests ?? []) ending.abort();
  }

  /** As when somebody kills the container behind Berth's back. */
  crash(id) {
    this.#end(id);
  }

  async stop({ id }) {
    await this.step('stop');
    this.#end(id);
  }

  discard(session) {
    return this.stop(session);
  }

  remove(session) {
    return this.stop(session);
  }

  async startJobMachine() {
    await this.step('job machine');
    this.jobMachines++;
    return { handle: { access: {} }, [Symbol.asyncDispose]: async () => void this.jobMachines-- };
  }
}
