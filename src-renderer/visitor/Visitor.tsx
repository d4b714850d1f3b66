import {
  AppWindow,
  CircleAlert,
  CircleCheck,
  CirclePause,
  Clock,
  ExternalLink,
  Link2Off,
  RotateCw,
  Shapes,
} from 'lucide-react';
import { lazy, Suspense, useEffect, useRef, useState } from 'react';
import type { Phase, VisitorView } from '../../src-main/share/live.ts';
import { StillThere } from '../awake/StillThere.tsx';
import { Empty } from '../ui/states.tsx';
import { BASE, listenForInput, noteInput, say, setViewing, useLive } from './live.ts';

const Artifacts = lazy(() => import('./Artifacts.tsx'));

/** Where the visitor was when the sandbox fell asleep. Only a path of this origin is taken. */
const asked = new URL(new URLSearchParams(location.search).get('route') ?? '/', location.origin);
const FIRST_ROUTE = asked.origin === location.origin ? asked.href : '/';

function Waiting({ phase }: { phase: Phase }) {
  const again = (label: string) => (
    <button type="button" className="button primary" onClick={() => say('wake')}>
      {label}
    </button>
  );
  switch (phase) {
    case 'paused':
      return <Empty icon={CirclePause} title="Preview paused" actions={again('Start preview')} />;
    case 'busy':
      return (
        <Empty
          icon={Clock}
          title="The preview is busy"
          text="Its computer is running all that it can. Try again in a while."
          actions={again('Try again')}
        />
      );
    case 'failed':
      return (
        <Empty
          icon={CircleAlert}
          title="The preview could not start"
          text="Tell whoever sent you the link."
        />
      );
    case 'not-started':
      return <Empty icon={Clock} title="This work has not started" text="The app shows here once it has." />;
    case 'finished':
      return <Empty icon={CircleCheck} title="This work is finished" text="Its app is no longer running." />;
    default:
      return <Empty title="Starting preview" />;
  }
}

export function Visitor() {
  const { view, lost, endsAt } = useLive();
  if (lost)
    return (
      <main className="pane">
        <Empty
          icon={Link2Off}
          title="This link is not available"
          text="It was revoked, or its computer cannot be reached."
        />
      </main>
    );
  if (!view)
    return (
      <main className="pane">
        <Empty title="Starting preview" />
      </main>
    );
  return (
    <>
      <Shared view={view} />
      {endsAt && <StillThere endsAt={endsAt} onKeep={noteInput} />}
    </>
  );
}

function Shared({ view: { name, phase, frontends, artifacts } }: { view: VisitorView }) {
  const frame = useRef<HTMLIFrameElement>(null);
  const [reading, setReading] = useState(false);
  const [picked, pick] = useState<number>();
  const [routed, setRouted] = useState<number>();
  const frontend = frontends.find(({ port }) => port === picked) ?? frontends[0];
  const port = frontend?.port;
  const up = phase === 'running' && frontend?.up && routed === port;

  useEffect(() => setViewing(!reading), [reading]);
  useEffect(() => void (document.title = name), [name]);
  // All frontends share one origin, and a cookie says which of them is at its root.
  useEffect(() => void (port && fetch(`${BASE}frontend/${port}`).then(() => setRouted(port))), [port]);

  const inFrame = (act: (page: Window) => void) => {
    try {
      if (frame.current?.contentWindow) act(frame.current.contentWindow);
    } catch {
      // The app has gone on to another site.
    }
  };

  return (
    <div className="pane">
      <header className="toolbar visitor-bar">
        <h1 className="truncate grow">{name}</h1>
        {!reading && frontends.length > 1 && (
          <fieldset className="segmented" aria-label="Frontend">
            {frontends.map((each) => (
              <button
                key={each.port}
                type="button"
                aria-pressed={each === frontend}
                data-state={each === frontend ? 'checked' : undefined}
                onClick={() => pick(each.port)}
              >
                {each.name}
              </button>
            ))}
          </fieldset>
        )}
        {!reading && up && (
          <>
            <button
              type="button"
              className="button ghost icon"
              aria-label="Reload"
              title="Reload"
              onClick={() => inFrame((page) => page.location.reload())}
            >
              <RotateCw aria-hidden />
            </button>
            <button
              type="button"
              className="button ghost icon"
              aria-label="Open in a new tab"
              title="Open in a new tab"
              onClick={() => inFrame((page) => window.open(page.location.href, '_blank', 'noopener'))}
            >
              <ExternalLink aria-hidden />
            </button>
          </>
        )}
        {(artifacts.length > 0 || reading) && (
          <button type="button" className="button" onClick={() => setReading(!reading)}>
            {reading ? <AppWindow aria-hidden /> : <Shapes aria-hidden />}
            {reading ? 'App' : 'Artifacts'}
          </button>
        )}
      </header>
      <main className="pane" hidden={reading}>
        {up ? (
          <iframe
            key={port}
            ref={frame}
            className="visitor-frame"
            title="App"
            src={picked ? '/' : FIRST_ROUTE}
            onLoad={() => inFrame(listenForInput)}
          />
        ) : phase === 'running' && !frontend ? (
          <Empty icon={AppWindow} title="There is no app to show yet" />
        ) : (
          <Waiting phase={phase} />
        )}
      </main>
      <Suspense>{reading && <Artifacts artifacts={artifacts} />}</Suspense>
    </div>
  );
}
