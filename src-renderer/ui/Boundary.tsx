import { Component, type ReactNode, Suspense } from 'react';
import { problemOf } from '../api/problem.ts';
import { Button } from './Button.tsx';
import { ProblemState } from './states.tsx';

/** Keeps a pane that is loading or has failed from taking the window with it. */
export class Boundary extends Component<{ children: ReactNode }, { error?: unknown }> {
  override state: { error?: unknown } = {};

  static getDerivedStateFromError(error: unknown) {
    return { error };
  }

  override render() {
    if (!this.state.error)
      return <Suspense fallback={<div className="pane" />}>{this.props.children}</Suspense>;
    return (
      <ProblemState
        problem={{
          code: 'failed',
          message: 'This pane failed to show.',
          detail: problemOf(this.state.error).message,
        }}
        actions={<Button onClick={() => location.reload()}>Reload the window</Button>}
      />
    );
  }
}
