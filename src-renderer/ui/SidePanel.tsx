import { type ReactNode, useEffect, useState } from 'react';
import { Panel, Separator, usePanelRef } from 'react-resizable-panels';
import { recall, remember, useRemembered } from '../api/remembered.ts';

export const Divider = ({ label }: { label: string }) => <Separator className="divider" aria-label={label} />;

/** Whether the side panel of this name is open. */
export const usePanelOpen = (name: string, openAtFirst = true) =>
  useRemembered(`panel/${name}/open`, openAtFirst);

interface SidePanelProps {
  name: string;
  /** In pixels, as are the others. */
  defaultSize: number;
  minSize: number;
  collapsedSize?: number;
  openAtFirst?: boolean;
  children: ReactNode;
}

/** A panel beside a group's main one, whose size and whether it is open are remembered. */
export function SidePanel({
  name,
  defaultSize,
  minSize,
  collapsedSize = 0,
  openAtFirst,
  children,
}: SidePanelProps) {
  const panel = usePanelRef();
  const [open, setOpen] = usePanelOpen(name, openAtFirst);
  const sizeKey = `panel/${name}/size`;
  const [firstSize] = useState(() => (open ? recall(sizeKey, defaultSize) : collapsedSize));

  useEffect(() => {
    const frame = requestAnimationFrame(() => {
      if (open !== panel.current?.isCollapsed()) return;
      if (open) panel.current?.resize(Math.max(minSize, recall(sizeKey, defaultSize)));
      else panel.current?.collapse();
    });
    return () => cancelAnimationFrame(frame);
  }, [open, panel, sizeKey, defaultSize, minSize]);

  return (
    <Panel
      id={`panel-${name}`}
      panelRef={panel}
      collapsible
      collapsedSize={collapsedSize}
      defaultSize={firstSize}
      minSize={minSize}
      groupResizeBehavior="preserve-pixel-size"
      style={{ overflow: 'hidden' }}
      onResize={({ inPixels }, _id, before) => {
        // Only what the user did with a divider is remembered, not what a small window forced.
        if (!before || !document.querySelector('.divider[data-separator="active"], .divider:focus')) return;
        const collapsed = inPixels < minSize - 1;
        if (!collapsed) remember(sizeKey, Math.round(inPixels));
        if (collapsed === open) setOpen(!collapsed);
      }}
    >
      <div className="pane" inert={!open && collapsedSize === 0}>
        {children}
      </div>
    </Panel>
  );
}
