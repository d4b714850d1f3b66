import { NO_SETTINGS } from '../../src-main/model/settings.ts';

/** A session's record, as a new one has it. */
export const sessionRecord = (id, more = {}) => ({
  id,
  slug: id,
  name: id,
  nameIsGenerated: false,
  project: '/project',
  status: 'active',
  description: '',
  pinned: false,
  awakeMs: 0,
  stateSince: 0,
  createdAt: 0,
  workspace: { kind: 'in-place', path: '/project' },
  settings: NO_SETTINGS,
  state: { kind: 'unprepared' },
  environment: null,
  ...more,
});
