import { type Preset, scaleToFit } from '../preview/devices.ts';
import type { Size } from '../ui/useSize.ts';

export const SIZES: Preset[] = [
  { name: 'Phone', width: 393, height: 852, pixelRatio: 3 },
  { name: 'Tablet', width: 820, height: 1180, pixelRatio: 2 },
  { name: 'Desktop', width: 1280, height: 800, pixelRatio: 1 },
];

/** The grid's padding and gaps, and a pane's head and foot. */
const AROUND: Size = { width: 4 * 16, height: 2 * 16 + 100 };

/** All sizes shrink alike, so that they stay true to each other. */
export const commonScale = (room: Size): number =>
  scaleToFit(
    {
      width: SIZES.reduce((sum, { width }) => sum + width, 0),
      height: Math.max(...SIZES.map(({ height }) => height)),
    },
    { width: room.width - AROUND.width, height: room.height - AROUND.height },
  );
