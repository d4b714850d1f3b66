import { Play, RotateCw, Square } from 'lucide-react';
import { api, type Outputs, type Session } from '../api/client.ts';
import { remember } from '../api/remembered.ts';
import { useCommands } from '../commands/registry.ts';
import { usePanelOpen } from '../ui/SidePanel.tsx';
import { attempt } from '../ui/toasts.tsx';

export type Service = Outputs['services']['list'][number];

export const useLogsOpen = () => usePanelOpen('logs', false);

export const logsTabKey = (id: string) => `${id}/logs/tab`;

/** Opens the drawer on one source's tab. */
export function showLogs(id: string, source: string): void {
  remember(logsTabKey(id), source);
  remember('panel/logs/open', true);
}

export const restartService = (id: string, name: string) =>
  attempt(() => api.services.restart.mutate({ id, name }));

export const stopService = (id: string, name: string) =>
  attempt(() => api.services.stop.mutate({ id, name }));

export function useServiceCommands({ id, state }: Session, services: Service[]): void {
  useCommands(
    services.flatMap(({ name, state: { kind } }) => {
      const running = kind === 'running';
      const common = { group: 'Services', disabled: state !== 'ready' };
      return [
        {
          ...common,
          id: `service.start.${name}`,
          title: `${running ? 'Restart' : 'Start'} ${name}`,
          icon: running ? RotateCw : Play,
          run: () => restartService(id, name),
        },
        ...(running
          ? [
              {
                ...common,
                id: `service.stop.${name}`,
                title: `Stop ${name}`,
                icon: Square,
                run: () => stopService(id, name),
              },
            ]
          : []),
      ];
    }),
  );
}
