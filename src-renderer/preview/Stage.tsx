import { type PointerEvent, type ReactNode, useRef, useState } from 'react';
import { classes } from '../ui/classes.ts';
import type { Size } from '../ui/useSize.ts';
import { type Device, resized } from './devices.ts';

/** Around a device's frame, for its handles. */
export const STAGE_MARGIN_PX = 20;

/** How each handle's movement changes the size. The frame is centred, so a side moves both. */
const EDGES = { left: [-2, 0], right: [2, 0], bottom: [0, 1], corner: [2, 1] } as const;

interface StageProps {
  device: Device;
  scale: number;
  onResize(device: Device): void;
  children: ReactNode;
}

/** Holds the page at a device's true size, scaled to fit. Its elements are the same in either mode, so nothing reloads. */
export function Stage({ device, scale: fitting, onResize, children }: StageProps) {
  const from = useRef<Size & { x: number; y: number }>(null);
  /** While an edge is dragged the scale stays, so that the edge stays under the pointer. */
  const [held, setHeld] = useState<number | null>(null);
  const scale = held ?? fitting;
  const { on, width, height } = device;

  const grab = (event: PointerEvent) => {
    event.preventDefault();
    event.currentTarget.setPointerCapture(event.pointerId);
    from.current = { width, height, x: event.clientX, y: event.clientY };
    setHeld(scale);
  };
  const drag = ({ clientX, clientY }: PointerEvent, [across, down]: readonly [number, number]) => {
    if (held === null || !from.current) return;
    const { x, y, ...size } = from.current;
    const moved = {
      width: size.width + ((clientX - x) * across) / held,
      height: size.height + ((clientY - y) * down) / held,
    };
    onResize(resized(device, moved));
  };

  return (
    <div className={classes('stage', on && 'responsive', held !== null && 'dragging')}>
      <div className="stage-device" style={on ? { width: width * scale, height: height * scale } : undefined}>
        <div
          className="stage-screen"
          style={on ? { width, height, transform: `scale(${scale})` } : undefined}
        >
          {children}
        </div>
        {on &&
          Object.entries(EDGES).map(([edge, factors]) => (
            // The device bar's fields do the same by keyboard.
            <div
              key={edge}
              className="stage-handle"
              data-edge={edge}
              onPointerDown={grab}
              onPointerMove={(event) => drag(event, factors)}
              onLostPointerCapture={() => setHeld(null)}
            />
          ))}
      </div>
    </div>
  );
}
