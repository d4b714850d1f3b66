import type { Approval, SettingName } from '../model/settings.ts';
import { differences, NO_SETTINGS, type Settings } from '../model/settings.ts';
import { detect } from './detect/all.ts';
import { fromBerthJson } from './detect/berthJson.ts';
import type { Note } from './detect/finding.ts';
import { type Layout, scanLayout } from './layout.ts';

/** What a project's files ask for, and which file asked for each part. */
export interface Proposal {
  settings: Settings;
  sources: Partial<Record<SettingName, string>>;
  notes: Note[];
  /** It is the project's berth.json, and nothing was guessed. */
  stated: boolean;
}

export async function propose(project: string, layout?: Layout): Promise<Proposal> {
  const own = await fromBerthJson(project);
  const { statements, notes } = own
    ? { statements: [{ file: 'berth.json', settings: own }], notes: [] }
    : await detect(project, layout ?? (await scanLayout(project)));
  const proposal: Proposal = { settings: NO_SETTINGS, sources: {}, notes, stated: own !== null };
  for (const { file, settings } of statements) {
    proposal.settings = {
      ...proposal.settings,
      ...settings,
      env: { ...proposal.settings.env, ...settings.env },
    };
    for (const name of Object.keys(settings) as SettingName[])
      proposal.sources[name] =
        name === 'env' && proposal.sources.env ? `${proposal.sources.env}, ${file}` : file;
  }
  return proposal;
}

/**
 * The settings to offer for a new session. The user's edits stand until the project changes
 * that same setting; `unapproved` names all that the project changed since the last approval.
 */
export function withApproval(proposed: Settings, last: Approval | null) {
  const unapproved = differences(proposed, last?.proposed ?? NO_SETTINGS);
  // These two are one choice, so a change of either replaces both.
  const taken: SettingName[] = unapproved.some((name) => name === 'image' || name === 'containerfile')
    ? [...unapproved, 'image', 'containerfile']
    : unapproved;
  const settings: Settings = {
    ...NO_SETTINGS,
    ...last?.approved,
    ...Object.fromEntries(taken.map((name) => [name, proposed[name]])),
  };
  return { settings, unapproved };
}
