import './settings.css';
import { lazy, useState } from 'react';
import { Boundary } from '../ui/Boundary.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { Segmented } from '../ui/form.tsx';
import { SandboxSettings, SharingSettings } from './sections.tsx';

const SECTIONS = {
  agent: { label: 'Agent', Content: lazy(() => import('../agent/AgentSettings.tsx')) },
  sandboxes: { label: 'Sandboxes', Content: SandboxSettings },
  sharing: { label: 'Sharing', Content: SharingSettings },
};

export type SettingsSection = keyof typeof SECTIONS;

export function SettingsDialog({ first = 'agent' }: { first?: SettingsSection }) {
  const [section, setSection] = useState(first);
  const { Content } = SECTIONS[section];
  const choices = Object.entries(SECTIONS).map(([value, { label }]) => ({
    value: value as SettingsSection,
    label,
  }));
  return (
    <Dialog wide title="Settings">
      <div>
        <Segmented<SettingsSection> label="Section" value={section} choices={choices} onChange={setSection} />
      </div>
      <Boundary key={section}>
        <Content />
      </Boundary>
    </Dialog>
  );
}
