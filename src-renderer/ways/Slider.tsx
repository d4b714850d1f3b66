import { ChevronsLeftRight } from 'lucide-react';
import type { KeyboardEvent, PointerEvent } from 'react';

const STEPS: Record<string, number> = {
  ArrowLeft: -2,
  ArrowDown: -2,
  ArrowRight: 2,
  ArrowUp: 2,
  PageDown: -20,
  PageUp: 20,
  Home: -100,
  End: 100,
};

/** The line between two overlaid apps. `value` is in percent of their width. */
export function Slider({ value, onChange }: { value: number; onChange(value: number): void }) {
  const set = (next: number) => onChange(Math.max(0, Math.min(100, next)));
  function drag({ currentTarget, pointerId, clientX }: PointerEvent) {
    const box = currentTarget.parentElement?.getBoundingClientRect();
    if (box && currentTarget.hasPointerCapture(pointerId)) set(((clientX - box.left) / box.width) * 100);
  }
  function step(event: KeyboardEvent) {
    const by = STEPS[event.key];
    if (!by) return;
    event.preventDefault();
    set(value + by);
  }
  return (
    <div
      className="compare-slider"
      role="slider"
      tabIndex={0}
      aria-label="Where the two apps meet"
      aria-valuenow={Math.round(value)}
      onPointerDown={({ currentTarget, pointerId }) => currentTarget.setPointerCapture(pointerId)}
      onPointerMove={drag}
      onKeyDown={step}
    >
      <span>
        <ChevronsLeftRight aria-hidden />
      </span>
    </div>
  );
}
