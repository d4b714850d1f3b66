import type { Session } from './session.ts';

export const SETUP_FAILED = 'Setup ended with exit code';

/** The entries of `copy` that Berth proposed. Setup has the network and runs install scripts, so they come after it. */
export const proposedCopies = ({ proposedCopies: proposed, settings }: Session): string[] =>
  proposed?.names.filter((name) => settings.copy.includes(name)) ?? [];

/** The ignored files that a clone's setup does not see. */
export const withheldCopies = (session: Session): string[] =>
  session.workspace.kind === 'clone' && !session.proposedCopies?.forSetup ? proposedCopies(session) : [];

export const withheldFromFailedSetup = (session: Session): string[] =>
  session.state.kind === 'failed' && session.state.problem.message.startsWith(SETUP_FAILED)
    ? withheldCopies(session)
    : [];
