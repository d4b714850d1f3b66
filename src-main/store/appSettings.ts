import type { AppSettingValues } from '../model/appSettings.ts';
import { DEFAULT_SETTINGS } from '../model/appSettings.ts';
import type { Events } from '../model/events.ts';
import { FORMATS } from './formats.ts';
import type { PreferenceStore } from './preferences.ts';

const KEY = 'settings';

/** The settings of Berth itself. Only what the user changed is stored, so new defaults reach the rest. */
export class AppSettings {
  #changed: Partial<AppSettingValues>;
  current: AppSettingValues;

  constructor(
    private readonly preferences: PreferenceStore,
    private readonly events: Events,
  ) {
    this.#changed = preferences.read(KEY, FORMATS.appSettings) ?? {};
    this.current = { ...DEFAULT_SETTINGS, ...this.#changed };
  }

  update(change: Partial<AppSettingValues>): void {
    this.preferences.write(KEY, FORMATS.appSettings, { ...this.#changed, ...change });
    this.#changed = { ...this.#changed, ...change };
    this.current = { ...DEFAULT_SETTINGS, ...this.#changed };
    this.events.emit('appSettingsChanged');
  }
}
