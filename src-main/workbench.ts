import { openAgent } from './agent/feature.ts';
import { Keeper } from './awake/keeper.ts';
import { openFiles } from './files/feature.ts';
import { openFoundation } from './foundation.ts';
import { openPreview } from './preview/feature.ts';
import { openServices } from './services/feature.ts';
import { openProjects } from './sessions/feature.ts';
import type { Home } from './store/home.ts';
import type { Vault } from './store/vault.ts';
import { Terminals } from './terminal/terminals.ts';
import { openWays } from './ways/feature.ts';

function openTools(home: Home, stack: AsyncDisposableStack) {
  const foundation = openFoundation(home, stack);
  const services = openServices(foundation, stack);
  return {
    ...foundation,
    ...services,
    ...openPreview({ ...foundation, ...services }, stack),
    ...openFiles(foundation, stack),
    ...openProjects({ ...foundation, ...services }, stack),
    keeper: stack.use(new Keeper(foundation)),
    terminals: stack.use(new Terminals(foundation.sandboxes, foundation.changes)),
  };
}

/** All that the agent works with. */
export type Tools = ReturnType<typeof openTools>;

/** Puts the features together. It has no logic of its own. */
export function openWorkbench(home: Home, stack: AsyncDisposableStack, vault?: Vault) {
  const tools = openTools(home, stack);
  const bench = { ...tools, ...openAgent(tools, stack, vault) };
  return { ...bench, ...openWays(bench, stack) };
}

export type Workbench = ReturnType<typeof openWorkbench>;
