import { lazy } from 'react';
import { Boundary } from '../ui/Boundary.tsx';
import { Dialog } from '../ui/Dialog.tsx';

const AgentSettings = lazy(() => import('../agent/AgentSettings.tsx'));

export function SettingsDialog() {
  return (
    <Dialog wide title="Settings">
      <Boundary>
        <AgentSettings />
      </Boundary>
    </Dialog>
  );
}
