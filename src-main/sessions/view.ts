import path from 'node:path';
import { shownTime } from '../common/clock.ts';
import { networkPolicy } from '../model/networkPolicy.ts';
import type { Session } from '../model/session.ts';
import { companionPorts } from '../model/settings.ts';
import type { LocalPorts } from '../preview/localPorts.ts';
import type { Ports } from '../preview/ports.ts';

interface Needs {
  ports: Ports;
  localPorts: LocalPorts;
}

/** Describes sessions to clients. */
export class SessionViews {
  constructor(private readonly needs: Needs) {}

  /** A session as windows and `--json` show it. */
  of(session: Session) {
    const { id, name, slug, project, status, createdAt, workspace, settings, state, environment } = session;
    return {
      id,
      name,
      slug,
      project,
      projectName: path.basename(project),
      status,
      description: session.description,
      pinned: session.pinned,
      helperOf: session.helperOf ?? null,
      createdAt,
      state: state.kind,
      step: state.kind === 'preparing' ? state.step : null,
      discarded: state.kind === 'stopped' && state.discarded === true,
      problem: state.kind === 'failed' ? state.problem : null,
      workspace: workspace.path,
      inPlace: workspace.kind === 'in-place',
      branch: workspace.kind === 'clone' && !workspace.copy ? workspace.branch : null,
      baseBranch: workspace.kind === 'clone' ? workspace.baseBranch : null,
      network: settings.network,
      /** The mode that holds now. */
      networkNow: networkPolicy(session).mode,
      /** An offline session has the network until this time. */
      onlineUntil: session.onlineUntil ? shownTime(session.onlineUntil) : null,
      companions: Object.keys(settings.companions),
      companionPorts: Object.values(settings.companions).flatMap(companionPorts),
      /** The ports that have their real number on this computer's localhost. */
      localPorts: this.needs.localPorts.of(id),
      /** Setup has succeeded at some time, so the sandbox can start without it. */
      prepared: environment !== null,
      /** A limit of `null` is one that this host cannot apply. */
      limits: environment?.limits ?? null,
      ports: this.needs.ports.exposed(id),
    };
  }
}
