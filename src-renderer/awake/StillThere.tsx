import { useEffect, useState } from 'react';

const TICK_MS = 250;

export function StillThere({ endsAt, onKeep }: { endsAt: number; onKeep(): void }) {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), TICK_MS);
    return () => clearInterval(timer);
  }, []);
  return (
    <section className="still-there row" role="alert" aria-label="Still there?">
      <div className="grow">
        <h2>Still there?</h2>
        <p className="muted" aria-live="off">
          The sandbox pauses in {Math.max(0, Math.ceil((endsAt - now) / 1000))} s.
        </p>
      </div>
      <button type="button" className="button primary" onClick={onKeep}>
        Keep it running
      </button>
    </section>
  );
}
