// The proxy puts this ahead of every previewed page's own scripts.
import type { PageSetup } from '../src-main/preview/site.ts';
import { rerouteCalls, rerouter } from './page/calls.ts';
import { openChannel } from './page/channel.ts';
import { mendCookies, rerouteElements } from './page/elements.ts';
import { forwardInput, pingWhileWatched } from './page/input.ts';
import { offerMirror } from './page/mirror.ts';
import { followNavigation, guardNavigation } from './page/navigation.ts';
import { takeNotes } from './page/notes.ts';
import { offerPicker } from './page/picker.ts';

function start({ origins, workbench, framed }: PageSetup): void {
  const channel = workbench ? openChannel(workbench) : null;
  if (channel) {
    offerPicker(channel);
    offerMirror(channel);
    forwardInput(channel);
    followNavigation(channel);
    takeNotes(channel, origins);
  } else if (window === top) pingWhileWatched();

  const reroute = rerouter(origins);
  rerouteCalls(origins);
  rerouteElements(reroute);
  if (framed) mendCookies();
  // An iframe shows the session's ports only. The desktop app judges its pane's addresses itself.
  const leave =
    channel && window !== top ? (address: string) => channel.send({ type: 'outside', address }) : undefined;
  guardNavigation(origins, reroute, leave);
}

const script = document.currentScript;
// A framework that hydrates the whole document must find it as its server wrote it.
script?.remove();
const started = Symbol.for('berth');
if (script?.dataset.berth && !(started in window)) {
  Object.defineProperty(window, started, { value: true });
  start(JSON.parse(decodeURIComponent(script.dataset.berth)));
}
