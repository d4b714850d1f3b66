import './awake.css';
import { useEffect, useState, useSyncExternalStore } from 'react';
import { api, type Session } from '../api/client.ts';
import { useTab } from '../navigation/navigation.ts';
import { noteInput, onInput } from '../sandbox/input.ts';
import { SettingsDialog } from '../settings/SettingsDialog.tsx';
import { useDialogIs } from '../ui/Dialog.tsx';
import { usePanelOpen } from '../ui/SidePanel.tsx';
import { StillThere } from './StillThere.tsx';

/** Input is reported this often at most, and at once while the card shows. */
const REPORT_INPUT_MS = 5000;
/** While a preview has the focus, the window gets no event when the user turns to another app. */
const FOCUS_CHECK_MS = 2000;

function followFocus(changed: () => void) {
  const events = ['focus', 'blur', 'visibilitychange'];
  for (const event of events) addEventListener(event, changed);
  const timer = setInterval(changed, FOCUS_CHECK_MS);
  return () => {
    for (const event of events) removeEventListener(event, changed);
    clearInterval(timer);
  };
}

interface Props {
  session: Session;
  /** A pane of Compare shows its sandbox whatever the session's own tab is. */
  inCompare?: boolean;
}

/** Keeps a sandbox awake while this window shows it, and asks "Still there?" when the rules say so. */
export function Viewer({ session: { id, state, pinned }, inCompare }: Props) {
  const inFront = useSyncExternalStore(followFocus, () => !document.hidden && document.hasFocus());
  const [dockOpen] = usePanelOpen('dock', false);
  const showsSandbox = useTab(id) !== 'artifacts' || dockOpen || inCompare;
  const viewing = !useDialogIs(SettingsDialog) && inFront && showsSandbox && state === 'ready';
  const [endsAt, setEndsAt] = useState<number | null>(null);

  useEffect(() => {
    if (!viewing) return;
    const viewer = { id, viewer: crypto.randomUUID() };
    let reported = performance.now();
    const subscription = api.awake.view.subscribe(viewer, {
      onData(next) {
        setEndsAt(next);
        if (next !== null) reported = -Infinity;
      },
    });
    const stopListening = onInput(() => {
      if (performance.now() - reported < REPORT_INPUT_MS) return;
      reported = performance.now();
      api.awake.input.mutate(viewer).catch(() => {});
    });
    return () => {
      stopListening();
      setEndsAt(null);
      // If this fails, the session is gone or the connection is, and so is the hold.
      api.awake.turnAway
        .mutate(viewer)
        .catch(() => {})
        .finally(() => subscription.unsubscribe());
    };
  }, [id, viewing]);

  return endsAt !== null && !pinned && <StillThere endsAt={endsAt} onKeep={noteInput} />;
}
