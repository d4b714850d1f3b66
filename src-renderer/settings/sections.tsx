import { useMutation, useSuspenseQuery } from '@tanstack/react-query';
import { useId, useState } from 'react';
import type { AppSettingValues } from '../../src-main/model/appSettings.ts';
import { api, trpc } from '../api/client.ts';
import { problemOf } from '../api/problem.ts';
import { Input } from '../ui/form.tsx';

interface SettingProps {
  name: keyof AppSettingValues;
  label: string;
  hint: string;
  unit?: 'min' | 's';
  placeholder?: string;
}

/** One value, saved when the field is left. Emptying it brings the default back. */
function Setting({ name, label, hint, unit, placeholder }: SettingProps) {
  const id = useId();
  const { values, defaults } = useSuspenseQuery(trpc.settings.get.queryOptions()).data;
  const scale = unit === 'min' ? 60 : 1;
  const stored = values[name];
  const [text, setText] = useState(
    typeof stored === 'number' ? String(Number((stored / scale).toFixed(2))) : (stored ?? ''),
  );
  const isText = typeof defaults[name] === 'string';
  const save = useMutation({
    async mutationFn() {
      const number = Number(text.replace(',', '.')) * scale;
      if (!isText && !Number.isFinite(number)) throw new Error(`"${text}" is not a number.`);
      await api.settings.update.mutate({ [name]: !text.trim() ? defaults[name] : isText ? text : number });
    },
  });
  const fallback = defaults[name];
  return (
    <div className="setting">
      <div className="grow">
        <label htmlFor={id}>{label}</label>
        <p className={save.error ? 'field-error' : 'field-hint'}>
          {save.error ? problemOf(save.error).message : hint}
        </p>
      </div>
      <div className={isText ? 'row setting-text' : 'row setting-number'}>
        <Input
          id={id}
          value={text}
          placeholder={placeholder ?? String(typeof fallback === 'number' ? fallback / scale : '')}
          aria-invalid={save.isError}
          onChange={setText}
          onBlur={() => save.mutate()}
          onKeyDown={({ key }) => (key === 'Enter' || key === 'Escape') && save.mutate()}
        />
        {!isText && <span className="muted">{unit}</span>}
      </div>
    </div>
  );
}

export function SandboxSettings() {
  const { automaticLimit } = useSuspenseQuery(trpc.settings.get.queryOptions()).data;
  return (
    <div>
      <Setting
        name="sandboxLimit"
        label="Sandboxes at once"
        hint="Running and paused ones count. Empty follows Podman's memory."
        placeholder={String(automaticLimit ?? '')}
      />
      <Setting
        name="turnedAwaySeconds"
        unit="min"
        label="Awake after you turn away"
        hint="To another session, page or app."
      />
      <Setting
        name="closedSeconds"
        unit="s"
        label="Awake after a viewer closes"
        hint="A window, a tab or a visitor."
      />
      <Setting
        name="afterTurnSeconds"
        unit="min"
        label="Awake after a turn"
        hint="So that the result is ready to look at."
      />
      <Setting
        name="afterActivitySeconds"
        unit="s"
        label="Awake after activity"
        hint="A busy command in a terminal, or traffic on a TCP port."
      />
      <Setting
        name="askAfterSeconds"
        unit="min"
        label="Ask “Still there?” after"
        hint="With no input and no turn running."
      />
      <Setting
        name="countdownSeconds"
        unit="s"
        label="Its countdown"
        hint="At zero the viewer no longer keeps the sandbox awake."
      />
      <Setting
        name="stopAfterSeconds"
        unit="min"
        label="Stop a paused sandbox after"
        hint="This frees its memory. Waking it then restarts its services."
      />
    </div>
  );
}

export function SharingSettings() {
  return (
    <div>
      <Setting
        name="publicAddress"
        label="Public address"
        hint="Of a tunnel that you run. With one, links use it and Berth listens on loopback only."
        placeholder="https://demo.example.com"
      />
      <Setting name="tunnelPort" label="Tunnel port" hint="Point the tunnel at this port of 127.0.0.1." />
    </div>
  );
}
