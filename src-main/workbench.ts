import { openFoundation } from './foundation.ts';
import { openPreview } from './preview/feature.ts';
import { openServices } from './services/feature.ts';
import type { Home } from './store/home.ts';
import { Terminals } from './terminal/terminals.ts';

/** Puts the features together. It has no logic of its own. */
export function openWorkbench(home: Home, stack: AsyncDisposableStack) {
  const foundation = openFoundation(home, stack);
  return {
    ...foundation,
    ...openServices(foundation),
    ...openPreview(foundation, stack),
    terminals: stack.use(new Terminals(foundation.sandboxes, foundation.changes)),
  };
}

export type Workbench = ReturnType<typeof openWorkbench>;
