import { ChevronDown, Moon, Pointer, RotateCwSquare, Sun, SunMoon } from 'lucide-react';
import { DropdownMenu } from 'radix-ui';
import { useState } from 'react';
import { desktop } from '../api/launch.ts';
import { Button, IconButton } from '../ui/Button.tsx';
import { Input } from '../ui/form.tsx';
import { Menu, MenuItem } from '../ui/Menu.tsx';
import { type Device, MAX_SIDE, MIN_SIDE, PRESETS, resized, rotated } from './devices.ts';

const PIXEL_RATIOS = [1, 2, 3];
const SCHEMES = [
  { scheme: 'system', label: 'System', icon: SunMoon },
  { scheme: 'light', label: 'Light', icon: Sun },
  { scheme: 'dark', label: 'Dark', icon: Moon },
] as const;

function Side({ label, value, onChange }: { label: string; value: number; onChange(value: number): void }) {
  const [typed, setTyped] = useState<string | null>(null);
  const commit = () => {
    if (typed && Number(typed) !== value) onChange(Number(typed));
    setTyped(null);
  };
  return (
    <Input
      aria-label={label}
      className="device-side"
      inputMode="numeric"
      value={typed ?? String(value)}
      onFocus={(event) => event.target.select()}
      onChange={(text) => {
        const digits = text.replace(/\D/g, '').slice(0, 5);
        setTyped(digits);
        // A number outside the range may still be being typed, so it is not applied.
        if (Number(digits) >= MIN_SIDE && Number(digits) <= MAX_SIDE) onChange(Number(digits));
      }}
      onBlur={commit}
      onKeyDown={(event) => {
        if (event.key === 'Enter') commit();
        const step = { ArrowUp: 1, ArrowDown: -1 }[event.key];
        if (!step) return;
        event.preventDefault();
        setTyped(null);
        onChange(value + step * (event.shiftKey ? 10 : 1));
      }}
    />
  );
}

interface DeviceBarProps {
  device: Device;
  scale: number;
  onChange(device: Device): void;
}

export function DeviceBar({ device, scale, onChange }: DeviceBarProps) {
  const set = (more: Partial<Device>) => onChange({ ...device, ...more });
  const { name, width, height, pixelRatio, touch } = device;
  const scheme = SCHEMES.find((each) => each.scheme === device.scheme) ?? SCHEMES[0];
  const presets = (
    <Button small variant="ghost" aria-label={`Device: ${name}`}>
      {name}
      <ChevronDown aria-hidden />
    </Button>
  );
  const ratios = (
    <Button small variant="ghost" aria-label={`Pixel ratio: ${pixelRatio}×`}>
      {pixelRatio}×
    </Button>
  );
  return (
    <fieldset className="device-bar" aria-label="Device">
      <Menu align="start" trigger={presets}>
        {Object.entries(PRESETS).map(([group, all]) => (
          <DropdownMenu.Group key={group} aria-label={group}>
            <DropdownMenu.Label className="menu-label">{group}</DropdownMenu.Label>
            {all.map((each) => (
              <MenuItem
                key={each.name}
                checked={each.name === name}
                onSelect={() => set({ ...each, touch: group !== 'Desktop' })}
              >
                <span className="device-choice">
                  {each.name}
                  <span className="muted small">
                    {each.width} × {each.height}
                  </span>
                </span>
              </MenuItem>
            ))}
          </DropdownMenu.Group>
        ))}
      </Menu>
      <Side
        label="Width"
        value={width}
        onChange={(next) => onChange(resized(device, { width: next, height }))}
      />
      <span className="muted" aria-hidden>
        ×
      </span>
      <Side
        label="Height"
        value={height}
        onChange={(next) => onChange(resized(device, { width, height: next }))}
      />
      <IconButton small icon={RotateCwSquare} label="Rotate" onClick={() => onChange(rotated(device))} />
      {desktop && (
        <>
          <Menu trigger={ratios}>
            {PIXEL_RATIOS.map((each) => (
              <MenuItem key={each} checked={each === pixelRatio} onSelect={() => set({ pixelRatio: each })}>
                {each}×
              </MenuItem>
            ))}
          </Menu>
          <IconButton
            small
            icon={Pointer}
            label="Touch"
            aria-pressed={touch}
            onClick={() => set({ touch: !touch })}
          />
          <Menu trigger={<IconButton small icon={scheme.icon} label="Colour scheme" />}>
            {SCHEMES.map((each) => (
              <MenuItem
                key={each.scheme}
                icon={each.icon}
                checked={each === scheme}
                onSelect={() => set({ scheme: each.scheme })}
              >
                {each.label}
              </MenuItem>
            ))}
          </Menu>
        </>
      )}
      <span className="device-scale muted" title="Scaled to fit">
        {Math.round(scale * 100)}%
      </span>
    </fieldset>
  );
}
