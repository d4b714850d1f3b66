import { expect, test } from 'vitest';
import { followOutdated } from '../../src-main/api/outdated.ts';
import { Events } from '../../src-main/model/events.ts';

test('a burst of events is one batch without repeats, and nothing listens once the window has gone', async () => {
  const [events, gone] = [new Events(), new AbortController()];
  const batches = followOutdated(events, gone.signal);
  expect((await batches.next()).value).toEqual([]);
  for (let line = 0; line < 1000; line++) events.emit('logWritten', 'a');
  events.emit('holdsChanged', 'a');
  events.emit('workspaceRestored', 'b');
  events.emit('appSettingsChanged');
  expect((await batches.next()).value).toEqual([
    { path: 'services.tail', sessionId: 'a' },
    { path: 'files', sessionId: 'b' },
    { path: 'git', sessionId: 'b' },
    { path: 'settings' },
  ]);
  const waiting = batches.next();
  gone.abort();
  expect([(await waiting).done, events.eventNames()]).toEqual([true, []]);
});
