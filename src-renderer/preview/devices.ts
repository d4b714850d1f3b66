import type { Size } from '../ui/useSize.ts';

export interface Preset extends Size {
  name: string;
  pixelRatio: number;
}

const preset = (name: string, width: number, height: number, pixelRatio: number): Preset => ({
  name,
  width,
  height,
  pixelRatio,
});

/** In CSS pixels. */
export const PRESETS: Record<string, Preset[]> = {
  Mobile: [
    preset('iPhone SE', 375, 667, 2),
    preset('iPhone 16', 393, 852, 3),
    preset('Pixel 8', 412, 915, 2.625),
    preset('iPhone 16 Pro Max', 440, 956, 3),
  ],
  Tablet: [
    preset('iPad mini', 744, 1133, 2),
    preset('iPad Air', 820, 1180, 2),
    preset('iPad Pro 12.9', 1024, 1366, 2),
  ],
  Desktop: [
    preset('Laptop', 1280, 800, 1),
    preset('MacBook Pro 14', 1512, 982, 2),
    preset('Desktop HD', 1920, 1080, 1),
    preset('Desktop QHD', 2560, 1440, 1),
    preset('Desktop 4K', 3840, 2160, 1),
  ],
};

export const CUSTOM = 'Custom';
export const MIN_SIDE = 200;
export const MAX_SIDE = 7680;

export interface Device extends Preset {
  on: boolean;
  touch: boolean;
  scheme: 'system' | 'light' | 'dark';
}

export const FIRST_DEVICE: Device = {
  ...preset('iPhone 16', 393, 852, 3),
  on: false,
  touch: true,
  scheme: 'system',
};

const side = (length: number) => Math.min(MAX_SIDE, Math.max(MIN_SIDE, Math.round(length)));

export const resized = (device: Device, { width, height }: Size): Device => ({
  ...device,
  name: CUSTOM,
  width: side(width),
  height: side(height),
});

export const rotated = (device: Device): Device => ({
  ...device,
  width: device.height,
  height: device.width,
});

/** How much a frame shrinks to fit into `room`. It never grows. */
export const scaleToFit = (size: Size, room: Size): number =>
  Math.max(0.02, Math.min(1, room.width / size.width, room.height / size.height));
