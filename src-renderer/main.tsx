import { provideApi } from './api/client.ts';
import { connect } from './api/connection.ts';
import { followOutdated } from './api/outdated.ts';
import { loadRemembered } from './api/remembered.ts';
import { openBuffers } from './files/windowBuffers.ts';
import '@fontsource-variable/inter/wght.css';
import '@fontsource-variable/jetbrains-mono/wght.css';
import './ui/theme.css';
import './ui/controls.css';
import './ui/overlays.css';
import { QueryClientProvider } from '@tanstack/react-query';
import { Tooltip } from 'radix-ui';
import { createRoot } from 'react-dom/client';
import { queryClient } from './api/client.ts';
import { App } from './shell/App.tsx';

const client = connect();
provideApi(client);
followOutdated(client);
void loadRemembered();
openBuffers(client);

createRoot(document.getElementById('root') as HTMLElement).render(
  <QueryClientProvider client={queryClient}>
    <Tooltip.Provider delayDuration={500}>
      <App />
    </Tooltip.Provider>
  </QueryClientProvider>,
);
