import {
  ArrowRight,
  ClipboardList,
  FolderOpen,
  HardDrive,
  PanelLeft,
  Plus,
  Sailboat,
  Settings,
  SquareKanban,
  Stethoscope,
} from 'lucide-react';
import { api, type Session } from '../api/client.ts';
import { Palette } from '../commands/Palette.tsx';
import { useCommands } from '../commands/registry.ts';
import { DoctorDialog } from '../engine/DoctorDialog.tsx';
import { selectSession, showPage } from '../navigation/navigation.ts';
import { newSession, openFolder, trySample } from '../sessions/open.tsx';
import { SettingsDialog } from '../settings/SettingsDialog.tsx';
import { openDialog } from '../ui/Dialog.tsx';
import { usePanelOpen } from '../ui/SidePanel.tsx';
import { copyText } from '../ui/toasts.tsx';

/** The commands that are there whatever is shown. */
export function useAppCommands(sessions: Session[], current: Session | undefined): void {
  const [sidebar, setSidebar] = usePanelOpen('sidebar');
  const group = 'Berth';
  const palette = { title: 'Command palette', group, hidden: true, run: () => void openDialog(<Palette />) };
  useCommands([
    { ...palette, id: 'palette.open', keys: 'Mod+K' },
    { ...palette, id: 'palette.openAnywhere', keys: 'Mod+Shift+P', inTerminal: true },
    {
      id: 'session.new',
      title: 'New session',
      group,
      icon: Plus,
      keys: 'Mod+Alt+N',
      inTerminal: true,
      run: () => (current ? newSession(current.project) : openFolder()),
    },
    { id: 'project.open', title: 'Open a folder', group, icon: FolderOpen, keys: 'Mod+O', run: openFolder },
    {
      id: 'app.settings',
      title: 'Settings',
      group,
      icon: Settings,
      keys: 'Mod+,',
      run: () => void openDialog(<SettingsDialog />),
    },
    ...(['sandboxes', 'sharing'] as const).map((section) => ({
      id: `app.settings.${section}`,
      title: `Settings for ${section}`,
      group,
      icon: Settings,
      run: () => void openDialog(<SettingsDialog first={section} />),
    })),
    {
      id: 'page.tasks',
      title: 'Show Tasks',
      group,
      icon: SquareKanban,
      keys: 'Mod+Alt+0',
      inTerminal: true,
      run: () => showPage('tasks'),
    },
    { id: 'page.storage', title: 'Show storage', group, icon: HardDrive, run: () => showPage('storage') },
    { id: 'project.sample', title: 'Try the sample', group, icon: Sailboat, run: trySample },
    {
      id: 'sidebar.toggle',
      title: 'Toggle the sidebar',
      group,
      icon: PanelLeft,
      keys: 'Mod+B',
      run: () => setSidebar(!sidebar),
    },
    {
      id: 'app.doctor',
      title: 'Check Podman',
      group,
      icon: Stethoscope,
      run: () => void openDialog(<DoctorDialog />),
    },
    {
      id: 'app.diagnostics',
      title: 'Copy diagnostics',
      group,
      icon: ClipboardList,
      run: async () => copyText(await api.app.diagnostics.mutate()),
    },
    ...sessions.map(({ id, name, projectName }) => ({
      id: `session.show.${id}`,
      title: `${name} · ${projectName}`,
      group: 'Go to session',
      icon: ArrowRight,
      disabled: id === current?.id,
      run: () => selectSession(id),
    })),
  ]);
}
