import { Changes } from './common/changes.ts';
import { Engine } from './engine/engine.ts';
import { Relocation } from './relocation/relocation.ts';
import { Runtime } from './sandbox/runtime.ts';
import { Sandboxes } from './sandbox/sandboxes.ts';
import { AppSettings } from './settings/appSettings.ts';
import { ClaimStore } from './store/claims.ts';
import { openDatabase } from './store/database.ts';
import type { Home } from './store/home.ts';
import { PreferenceStore } from './store/preferences.ts';
import { ProjectStore } from './store/projects.ts';
import { SessionStore } from './store/sessions.ts';

/** The parts that every feature is built on. `stack` owns them, and the features after them. */
export function openFoundation(home: Home, stack: AsyncDisposableStack) {
  const db = stack.adopt(openDatabase(home.data), (each) => void each.close());
  const changes = new Changes();
  const sessions = new SessionStore(db, changes);
  const preferences = new PreferenceStore(db);
  const appSettings = new AppSettings(preferences, changes);
  const engine = stack.use(new Engine(home));
  const claims = new ClaimStore(db);
  const relocation = new Relocation({ home, db, sessions, preferences, claims });
  const sandboxes = stack.use(
    new Sandboxes(
      { home, engine, sessions, claims, runtime: new Runtime(preferences) },
      appSettings,
      relocation,
    ),
  );
  return {
    appSettings,
    home,
    db,
    changes,
    sessions,
    preferences,
    projects: new ProjectStore(db),
    engine,
    claims,
    sandboxes,
  };
}

export type Foundation = ReturnType<typeof openFoundation>;
