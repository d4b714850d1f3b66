import './sessions.css';
import { Plus, X } from 'lucide-react';
import { Fragment } from 'react';
import type { Settings } from '../../src-main/model/settings.ts';
import type { Note } from '../../src-main/projects/detect/finding.ts';
import { NETWORK_MODES, networkMode } from '../network/NetworkMenu.tsx';
import { Button, IconButton } from '../ui/Button.tsx';
import { Checkbox, Field, Input, Segmented, TextArea } from '../ui/form.tsx';
import { CompanionRows } from './CompanionRows.tsx';
import type { DraftErrors, ServiceDraft, SettingsDraft } from './settingsDraft.ts';

interface Props {
  draft: SettingsDraft;
  errors: DraftErrors;
  onChange(draft: SettingsDraft): void;
  inPlace: boolean;
  /** The file that proposed each setting. */
  sources?: Partial<Record<keyof Settings, string>>;
  /** What the project changed since it was last approved. */
  changed?: (keyof Settings)[];
  /** Ignored files that could be copied. */
  ignored?: { name: string; hiddenInPlace: boolean }[];
  /** What the project's files ask for and Berth does not do. */
  notes?: Note[];
}

export function SettingsForm({
  draft,
  errors,
  onChange,
  inPlace,
  sources = {},
  changed = [],
  ignored = [],
  notes = [],
}: Props) {
  const set = (change: Partial<SettingsDraft>) => onChange({ ...draft, ...change });
  const origin = (name: keyof Settings) => (
    <>
      {sources[name] && (
        <span className="badge setting-source" title={sources[name]}>
          <span className="truncate">from {sources[name]}</span>
        </span>
      )}
      {changed.includes(name) && <span className="badge warning">changed</span>}
    </>
  );
  const field = (name: keyof Settings, label: string) => ({
    label,
    error: errors[name],
    aside: origin(name),
  });
  const { containerfile } = draft;
  const copied = draft.copy.split('\n').filter(Boolean);
  const offers = ignored.filter(({ name }) => !copied.includes(name));
  const secrets = ignored.filter(({ hiddenInPlace }) => hiddenInPlace);
  return (
    <>
      <div className="form-pair">
        <Field
          {...field(containerfile ? 'containerfile' : 'image', 'Image')}
          hint={!containerfile && 'The default has Node 24, Python 3 and git.'}
        >
          {containerfile ? (
            <div className="row">
              <Input mono disabled value={`Built from ${containerfile.path}`} onChange={() => {}} />
              <IconButton
                icon={X}
                label="Use an image instead"
                onClick={() => set({ containerfile: null })}
              />
            </div>
          ) : (
            <Input
              mono
              placeholder="Default image"
              value={draft.image}
              onChange={(image) => set({ image })}
            />
          )}
        </Field>
        <Field {...field('network', 'Network')} hint={networkMode(draft.network).hint}>
          <Segmented
            label="Network"
            value={draft.network}
            choices={NETWORK_MODES}
            onChange={(network) => set({ network })}
          />
        </Field>
      </div>
      {containerfile && (
        <Field label={containerfile.path} hint={containerfile.context && `Built in ${containerfile.context}`}>
          <TextArea
            mono
            value={containerfile.contents}
            onChange={(contents) => set({ containerfile: { ...containerfile, contents } })}
          />
        </Field>
      )}
      <Field {...field('setup', 'Setup')}>
        <TextArea
          mono
          placeholder="Nothing to install"
          value={draft.setup}
          onChange={(setup) => set({ setup })}
        />
      </Field>
      <div className="form-pair">
        <Field {...field('migrate', 'Migrate')}>
          <TextArea
            mono
            placeholder="Run once per session"
            value={draft.migrate}
            onChange={(migrate) => set({ migrate })}
          />
        </Field>
        <Field {...field('check', 'Check')}>
          <TextArea
            mono
            placeholder="No test command"
            value={draft.check}
            onChange={(check) => set({ check })}
          />
        </Field>
      </div>
      <fieldset className="field" aria-label="Services">
        <div className="row">
          <span className="field-label">Services</span>
          {origin('services')}
        </div>
        <ServiceRows rows={draft.services} onChange={(services) => set({ services })} />
        {errors.services && <p className="field-error">{errors.services}</p>}
      </fieldset>
      <fieldset className="field" aria-label="Companions">
        <div className="row">
          <span className="field-label">Companions</span>
          {origin('companions')}
        </div>
        <CompanionRows rows={draft.companions} onChange={(companions) => set({ companions })} />
        {errors.companions && <p className="field-error">{errors.companions}</p>}
      </fieldset>
      <div className="form-pair">
        <Field {...field('ports', 'Exposed ports')} hint="Beside the services' own.">
          <Input mono placeholder="None" value={draft.ports} onChange={(ports) => set({ ports })} />
        </Field>
        {inPlace && secrets.length > 0 ? (
          <fieldset className="field" aria-label="Show to the sandbox">
            <span className="field-label">Show to the sandbox</span>
            {secrets.map(({ name }) => (
              <Checkbox
                key={name}
                checked={copied.includes(name)}
                onChange={(shown) =>
                  set({
                    copy: (shown ? [...copied, name] : copied.filter((each) => each !== name)).join('\n'),
                  })
                }
              >
                <span className="mono">{name}</span>
              </Checkbox>
            ))}
            <p className="field-hint">Unless ticked, these look empty to it.</p>
          </fieldset>
        ) : (
          <Field
            {...field('copy', 'Files to copy')}
            hint={inPlace ? 'In place, they are there already.' : 'Ignored files such as .env, one a line.'}
          >
            <TextArea
              mono
              placeholder="None"
              disabled={inPlace}
              value={draft.copy}
              onChange={(copy) => set({ copy })}
            />
            {!inPlace && offers.length > 0 && (
              <div className="copy-offers">
                {offers.map(({ name }) => (
                  <Button
                    key={name}
                    small
                    icon={Plus}
                    aria-label={`Copy ${name}`}
                    onClick={() => set({ copy: `${draft.copy.trim()}\n${name}`.trim() })}
                  >
                    {name}
                  </Button>
                ))}
              </div>
            )}
          </Field>
        )}
      </div>
      <Field {...field('env', 'Environment')}>
        <TextArea
          mono
          placeholder="NAME=value, one a line"
          value={draft.env}
          onChange={(env) => set({ env })}
        />
      </Field>
      <div className="form-pair">
        <Field {...field('memory', 'Memory')} hint="The sandbox's limit, in GB.">
          <Input
            mono
            inputMode="decimal"
            placeholder="Automatic"
            value={draft.memory}
            onChange={(memory) => set({ memory })}
          />
        </Field>
        <Field {...field('private', 'Private folders')} hint="The session's own, as node_modules is.">
          <TextArea
            mono
            placeholder="None"
            value={draft.private}
            onChange={(folders) => set({ private: folders })}
          />
        </Field>
      </div>
      {notes.length > 0 && (
        <section className="field" aria-label="Ignored by Berth">
          <span className="field-label">Ignored by Berth</span>
          <dl className="ignored-notes">
            {notes.map(({ file, text }) => (
              <Fragment key={`${file} ${text}`}>
                <dt>{file}</dt>
                <dd className="muted">{text}</dd>
              </Fragment>
            ))}
          </dl>
        </section>
      )}
    </>
  );
}

function ServiceRows({ rows, onChange }: { rows: ServiceDraft[]; onChange(rows: ServiceDraft[]): void }) {
  const add = () => {
    const key = Math.max(-1, ...rows.map((row) => row.key)) + 1;
    onChange([...rows, { key, name: '', command: '', port: '', cwd: '', frontend: rows.length === 0 }]);
  };
  return (
    <>
      {rows.map((row) => {
        const set = (change: Partial<ServiceDraft>) =>
          onChange(rows.map((each) => (each === row ? { ...row, ...change } : each)));
        return (
          <div key={row.key} className="service-row">
            <Input
              aria-label="Service name"
              placeholder="Name"
              value={row.name}
              onChange={(name) => set({ name })}
            />
            <TextArea
              mono
              aria-label="Command"
              placeholder="Command"
              value={row.command}
              onChange={(command) => set({ command })}
            />
            <Input
              mono
              aria-label="Folder to run in"
              placeholder="Folder"
              value={row.cwd}
              onChange={(cwd) => set({ cwd })}
            />
            <Input
              mono
              aria-label="Port"
              placeholder="Port"
              inputMode="numeric"
              value={row.port}
              onChange={(port) => set({ port })}
            />
            <Checkbox checked={row.frontend} onChange={(frontend) => set({ frontend })}>
              Frontend
            </Checkbox>
            <IconButton
              icon={X}
              label="Remove service"
              onClick={() => onChange(rows.filter((each) => each !== row))}
            />
            {row.given?.waitFor && (
              <p className="field-hint row-more">Waits for port {row.given.waitFor.join(', ')}</p>
            )}
          </div>
        );
      })}
      <div>
        <Button variant="ghost" small icon={Plus} onClick={add}>
          Add a service
        </Button>
      </div>
    </>
  );
}
