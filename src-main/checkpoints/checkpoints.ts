import { cp } from 'node:fs/promises';
import path from 'node:path';
import type { Chat } from '../chat/chat.ts';
import { headline } from '../common/clip.ts';
import { BerthError, nullIfMissing } from '../common/errors.ts';
import { toText } from '../common/fileNames.ts';
import { logged } from '../common/log.ts';
import type { Row } from '../model/chat.ts';
import {
  type Checkpoint,
  type Contents,
  contentTrees,
  type Recording,
  type StoredCheckpoint,
  treesOf,
} from '../model/checkpoint.ts';
import type { Events } from '../model/events.ts';
import type { Session } from '../model/session.ts';
import { requireActive } from '../model/session.ts';
import type { Ports } from '../preview/ports.ts';
import type { Sandboxes } from '../sandbox/sandboxes.ts';
import type { Snapshots } from '../snapshots/snapshots.ts';
import type { CheckpointStore } from '../store/checkpoints.ts';
import type { Home } from '../store/home.ts';
import { sessionFolder } from '../store/home.ts';
import type { SessionStore } from '../store/sessions.ts';
import { type ForkOptions, planFork, restoredWorkspace } from './fork.ts';
import type { CheckpointHistory } from './history.ts';
import { type Affected, type Consent, planInPlace } from './inPlace.ts';
import { tellOfPaths } from './notices.ts';
import type { Recorder } from './recorder.ts';
import { filesScope, KEPT_AS } from './scopes.ts';

const MAX_LISTED_FILES = 1000;
const MAX_QUOTED_CHARS = 60;

interface Needs {
  home: Home;
  sessions: SessionStore;
  sandboxes: Sandboxes;
  events: Events;
  chat: Chat;
  ports: Ports;
  snapshots: Snapshots;
  store: CheckpointStore;
  history: CheckpointHistory;
  recorder: Recorder;
  /** Runs a job while no turn of the agent's does. */
  turns: { runBetweenTurns<T>(id: string, job: () => Promise<T>): Promise<T> };
}

/** What a session is to become. */
interface Target {
  to: Recording;
  rows: Row[];
  /** The files that `to` was made from, where only the difference from them is wanted. */
  base?: string;
  /** For Keep: what the kept session began with. */
  began?: Contents;
}

const shown = ({ id, label, reason, createdAt, seq, tree, bytes }: StoredCheckpoint): Checkpoint => ({
  id,
  label,
  reason,
  createdAt,
  seq,
  tree,
  bytes,
});

const quoted = (text: string) => `“${headline(text, MAX_QUOTED_CHARS)}”`;

/** Checkpoints on request, Rewind and Fork. */
export class Checkpoints {
  constructor(private readonly needs: Needs) {
    // A rewind that Berth did not live to finish must not leave a folder half changed until somebody opens it.
    for (const { id, restoring, environment, deleting } of needs.sessions.all()) {
      if (!restoring || restoring.placed || !environment || deleting) continue;
      needs.sandboxes
        .of(id)
        .runJob(async () => {})
        .catch(logged(`Finishing the rewind of ${id}`));
    }
  }

  /** Oldest first. */
  list(id: string): Checkpoint[] {
    return this.needs.history.of(id).map(shown);
  }

  take(id: string, label = ''): Promise<Checkpoint> {
    const { turns, recorder, chat, store } = this.needs;
    const next = async (checkpoint: StoredCheckpoint) => {
      const { seq } = chat.add(id, { kind: 'checkpoint', checkpoint: checkpoint.id, text: checkpoint.label });
      store.put(id, Object.assign(checkpoint, { seq }));
    };
    const draft = { label: label || 'Checkpoint', reason: 'request' } as const;
    return turns.runBetweenTurns(id, async () => shown(await recorder.take(id, draft, { next })));
  }

  /** The user's own files that a rewind would change. A private clone has none. */
  affected(id: string, checkpointId: string): Promise<Affected[]> {
    return this.#affected(id, this.needs.history.get(id, checkpointId).recording.files);
  }

  /** The user's own files that `adopt` would change. */
  async affectedByAdopting(id: string, fromId: string): Promise<Affected[]> {
    return this.needs.recorder.steady(fromId, async () =>
      this.#affected(id, await this.#readFiles(fromId), this.#forkedFrom(fromId)),
    );
  }

  /** Gives the checkpoint that undoes it and what was left undone, once the sandbox is ready again. */
  rewind(id: string, checkpointId: string, consent: Consent = {}) {
    const { turns, history } = this.needs;
    return turns.runBetweenTurns(id, async () => {
      const target = history.get(id, checkpointId);
      const words = target.reason === 'undo' ? undefined : `Rewound to ${place(target)}`;
      return this.#become(id, { to: target.recording, rows: await history.rowsAt(id, target) }, consent, {
        before: 'Before a rewind',
        after: words ?? 'Undid a rewind',
      });
    });
  }

  /** Makes another session's present this one's, as a step that can be rewound. */
  async adopt(id: string, fromId: string, consent: Consent = {}) {
    const { turns, history, sessions, snapshots, sandboxes } = this.needs;
    const [session, other] = [sessions.get(id), sessions.get(fromId)];
    if (id === fromId || session.project !== other.project || historyOf(other) === 'shared')
      throw new BerthError(
        'invalid',
        'A session can take over only a private clone or copy of its own project.',
      );
    if (historyOf(session) !== 'shared' && historyOf(session) !== historyOf(other))
      throw new BerthError('invalid', 'Only one of these sessions has a git repository.');
    return turns.runBetweenTurns(id, async () => {
      const present = await this.#present(fromId, `Kept in ${quoted(session.name)}`);
      snapshots.keep(id, KEPT_AS, treesOf(present.recording));
      sandboxes.of(id).backend.environments.retain(id, present.recording.environment);
      await this.#copyChatFiles(fromId, id);
      const target = {
        to: present.recording,
        rows: await history.rowsAt(fromId, present),
        base: this.#forkedFrom(fromId),
        began: history.of(fromId)[0]?.recording,
      };
      const undo = await this.#become(id, target, consent, {
        before: `Before keeping ${quoted(other.name)}`,
        after: `Kept ${quoted(other.name)}`,
      });
      // The other session may be deleted next, and has the only copy of what was not brought over.
      if (undo.notices.length > 0) {
        const label = `All of ${quoted(other.name)}`;
        const whole = history.add(id, { label, reason: 'request', recording: present.recording, bytes: 0 });
        this.needs.chat.add(id, { kind: 'checkpoint', checkpoint: whole.id, text: label });
      }
      return undo;
    });
  }

  /** Records the new session. Its files are put in place when its sandbox first starts. */
  async fork(id: string, options: ForkOptions = {}): Promise<Session> {
    const { sessions, sandboxes, history, store, chat, ports } = this.needs;
    const { checkpoint, start = true } = options;
    const source = checkpoint ? history.get(id, checkpoint) : await this.#present(id, 'Forked');
    await sandboxes.of(id).backend.environments.requireRestorable(source.recording.environment);
    const rows = await history.rowsAt(id, source);
    const plan = await planFork(this.needs, sessions.get(id), source.recording, options);
    // Before anything is recorded, so that a refusal at the limit leaves nothing.
    using _ = start ? await sandboxes.reserve(plan.id) : null;
    const fork = plan.session();
    const label = `Forked from ${quoted(sessions.get(id).name)}`;
    store.transaction(() => {
      // It may have expired meanwhile.
      history.get(id, source.id);
      sessions.add(fork);
      history.replaceChat(fork.id, rows);
      chat.setState(fork.id, { choice: chat.state(id).choice });
      const seq = chat.lastSeq(fork.id) + 1;
      const first = history.add(fork.id, {
        label,
        reason: 'request',
        recording: source.recording,
        bytes: 0,
        seq,
      });
      if (!options.hidden) chat.add(fork.id, { kind: 'checkpoint', checkpoint: first.id, text: label });
    });
    await this.#copyChatFiles(id, fork.id);
    for (const { port, exposed, asLocalhost } of ports.list(id))
      if (exposed) await ports.expose(fork.id, port, { kind: exposed.kind, asLocalhost });
    if (start) await sandboxes.startInBackground(fork.id, (sandbox) => sandbox.start());
    return sessions.get(fork.id);
  }

  #present(id: string, label: string): Promise<StoredCheckpoint> {
    return this.needs.turns.runBetweenTurns(id, () =>
      this.needs.recorder.take(id, { label, reason: 'request' }),
    );
  }

  /** Takes the checkpoint that undoes it, decides the change in one write, and lets the sandbox's start make it. */
  async #become(
    id: string,
    { to, rows, base, began }: Target,
    consent: Consent,
    words: { before: string; after: string },
  ) {
    const { sessions, sandboxes, snapshots, recorder, history, store, chat, events } = this.needs;
    const sandbox = sandboxes.of(id);
    requireActive(sessions.get(id));
    await sandbox.backend.environments.requireRestorable(to.environment);
    if (!consent.confirmed && !consent.listed) await this.#ask(id, to.files, base);
    const listed = consent.listed ?? (consent.confirmed ? undefined : []);
    const inPlace = sessions.get(id).workspace.kind === 'in-place';
    let marked = 0;

    const decide = async (undo: StoredCheckpoint, from: string | null) => {
      const plan =
        inPlace && from ? await planInPlace(snapshots, { now: from, to: to.files, base }, listed) : null;
      const hidden = inPlace && from && base ? await snapshots.compare(from, to.files, 'left out') : [];
      const copy = await history.copyChat(id);
      // From here on the store has the only copy of the present.
      await snapshots.flush();
      store.transaction(() => {
        const contents = ({ tree, data }: Contents) => ({ tree, data });
        snapshots.keep(id, KEPT_AS, contentTrees([to, began]));
        store.put(id, {
          ...undo,
          replacedBy: { ...contents(to), base: began && contents(began), spared: plan?.spared },
        });
        history.replaceChat(id, rows, copy);
        marked = chat.add(id, {
          kind: 'checkpoint',
          checkpoint: undo.id,
          text: words.after,
          undoes: true,
        }).seq;
        tellOfPaths(
          chat,
          id,
          'Some files changed after they were listed, and were left as they are.',
          plan?.unlisted ?? [],
        );
        tellOfPaths(
          chat,
          id,
          'Some files are hidden from the sandbox, so your own versions were left as they are.',
          hidden.flatMap(({ path, to }) =>
            to?.kind === 'file' && !path.split('/').includes('.git') ? toText(path) : [],
          ),
        );
        const { workspace } = sessions.get(id);
        sessions.update(id, {
          workspace: restoredWorkspace(workspace, to.workspace),
          restoring: { to, from, spared: plan?.spared, placed: false },
        });
      });
    };
    const draft = { label: words.before, reason: 'undo' } as const;
    const { restoring, state, workspace } = sessions.get(id);
    let undo: StoredCheckpoint;
    if (restoring && state.kind === 'failed' && workspace.kind === 'clone' && !restoring.placed) {
      // What cannot be put in place must not bar the way to another checkpoint.
      undo = history.add(id, { ...draft, recording: restoring.to, bytes: 0 });
      await decide(undo, null);
    } else {
      undo = await recorder.take(id, draft, {
        async next(checkpoint, { machine }) {
          await decide(checkpoint, checkpoint.recording.files);
          // Its processes end while they are suspended, so none writes what the checkpoint lacks.
          await machine.kill();
        },
      });
    }
    await sandbox.start();
    events.emit('workspaceRestored', id);
    const notices = chat.latest(id, 'notice', undefined, marked).reverse();
    return { ...shown(undo), notices: notices.map(({ text, detail }) => ({ text, detail })) };
  }

  /** The files of the in-place session that a fork began with. */
  #forkedFrom(id: string): string | undefined {
    const [first] = this.needs.history.of(id);
    return first?.recording.workspace.kind === 'in-place' ? first.recording.files : undefined;
  }

  #readFiles(id: string): Promise<string> {
    const { sessions, sandboxes, snapshots, recorder } = this.needs;
    const options = { keptAs: KEPT_AS, tally: recorder.tally(id) };
    return sandboxes
      .of(id)
      .runJob((handle, signal) => snapshots.take(id, handle, filesScope(sessions.get(id)), signal, options));
  }

  async #affected(id: string, to: string, base?: string): Promise<Affected[]> {
    const { sessions, snapshots, recorder } = this.needs;
    if (sessions.get(id).workspace.kind !== 'in-place') return [];
    return recorder.steady(
      id,
      async () => (await planInPlace(snapshots, { now: await this.#readFiles(id), to, base })).files,
    );
  }

  async #ask(id: string, to: string, base?: string): Promise<void> {
    const files = await this.#affected(id, to, base);
    const total = files.length;
    if (total === 0) return;
    const lines = files
      .slice(0, MAX_LISTED_FILES)
      .map(
        ({ path, change, yours }) =>
          `${change.padEnd(8)}  ${path}${yours ? '  (replaces your later change)' : ''}`,
      );
    if (total > lines.length) lines.push(`and ${total - lines.length} more`);
    const amount = total === 1 ? '1 file' : `${total} files`;
    throw new BerthError(
      'conflict',
      `This changes ${amount} in ${this.needs.sessions.get(id).workspace.path}.`,
      {
        detail: lines.join('\n'),
        fix: 'Confirm it to go on; on the command line, with --yes.',
      },
    );
  }

  /** What rows of the chat refer to. Each has a name of its own and never changes. */
  async #copyChatFiles(from: string, to: string): Promise<void> {
    const folder = (id: string, name: string) => path.join(sessionFolder(this.needs.home, id), name);
    for (const name of ['attachments', 'artifacts'])
      await cp(folder(from, name), folder(to, name), { recursive: true, force: false }).catch(nullIfMissing);
  }
}

const place = ({ reason, label }: StoredCheckpoint) =>
  reason === 'turn' ? `before ${quoted(label)}` : quoted(label);

const historyOf = ({ workspace }: Session) =>
  workspace.kind === 'in-place' ? 'shared' : workspace.copy ? 'none' : 'own';
