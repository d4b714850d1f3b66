import { z } from 'zod';
import { agentSettingsSchema } from '../model/agentSettings.ts';
import { appSettingsSchema } from '../model/appSettings.ts';
import type { Row } from '../model/chat.ts';
import { chatStateSchema, itemSchema } from '../model/chat.ts';
import { storedCheckpointSchema } from '../model/checkpoint.ts';
import { comparisonSchema } from '../model/comparison.ts';
import { attachmentSchema } from '../model/message.ts';
import { resourcesSchema, sealSchema } from '../model/seal.ts';
import { sessionSchema } from '../model/session.ts';
import { storedSettings } from '../model/settings.ts';
import { shareLinkSchema } from '../model/shareLink.ts';
import { RecordFormat } from './recordFormat.ts';
import { upgradeCheckpoint, upgradeSession } from './upgrades.ts';

/** Every kind of JSON in the database and beside it. To change one, add an upgrade to its entry. */
export const FORMATS = {
  session: new RecordFormat('a session', sessionSchema, [upgradeSession]),
  checkpoint: new RecordFormat('a checkpoint', storedCheckpointSchema, [upgradeCheckpoint]),
  approval: new RecordFormat("a project's approved settings", storedSettings),
  seal: new RecordFormat('a sealed setup', sealSchema),
  keptResources: new RecordFormat('a project that is prepared for offline', resourcesSchema),
  chatRow: new RecordFormat('an entry of a chat', itemSchema),
  chatState: new RecordFormat('a chat', chatStateSchema),
  attachment: new RecordFormat('an attachment', attachmentSchema),
  comparison: new RecordFormat('a comparison', comparisonSchema),
  shareLink: new RecordFormat('a share link', shareLinkSchema),
  appSettings: new RecordFormat("Berth's settings", appSettingsSchema.partial()),
  agentSettings: new RecordFormat("the agents' settings", agentSettingsSchema.partial()),
};

/** The rows of a chat, as a checkpoint's copy holds them. */
export const parseChatCopy = (text: string): Row[] =>
  z
    .array(z.looseObject({ seq: z.int() }))
    .parse(JSON.parse(text))
    .map(({ seq, ...item }) => ({ ...FORMATS.chatRow.check(item), seq }));
