import { Artifacts } from '../artifacts/artifacts.ts';
import { ArtifactOrigin } from '../artifacts/origin.ts';
import { Checkpoints } from '../checkpoints/checkpoints.ts';
import { openRecording } from '../checkpoints/feature.ts';
import { ChatStore } from '../store/chat.ts';
import { KeyStore } from '../store/keys.ts';

import type { Vault } from '../store/vault.ts';
import type { Tools } from '../workbench.ts';
import { Agents } from './agents.ts';
import { Attachments } from './attachments.ts';
import { Chat } from './chat.ts';
import { Permissions } from './permissions.ts';
import { announcePreviews } from './previewCards.ts';
import { Records } from './records.ts';
import { Models } from './settings.ts';
import { Turns } from './turns.ts';

export function openAgent(tools: Tools, stack: AsyncDisposableStack, vault?: Vault) {
  const { home, db, changes, preferences } = tools;
  const chat = stack.adopt(new Chat(new ChatStore(db), changes), (each) => each.flush());
  const { snapshots, ...recording } = openRecording({ ...tools, chat }, stack);
  const own = {
    chat,
    models: new Models(preferences, new KeyStore(home, vault)),
    snapshots,
    artifacts: new Artifacts(home, chat, changes),
    attachments: new Attachments(home),
  };
  const parts = { ...tools, ...own, ...recording };
  const [permissions, records] = [new Permissions(parts), new Records(parts)];
  announcePreviews(parts);
  const turns = stack.use(
    new Turns({ ...parts, permissions, records, agents: new Agents({ ...parts, records }) }),
  );
  return {
    ...own,
    permissions,
    records,
    artifactOrigin: stack.use(new ArtifactOrigin(own.artifacts)),
    turns,
    checkpoints: new Checkpoints({ ...parts, turns }),
  };
}
