import { Columns3 } from 'lucide-react';
import type { Session } from '../api/client.ts';
import { useCommands } from '../commands/registry.ts';
import { selectSession } from '../navigation/navigation.ts';
import { Button } from '../ui/Button.tsx';
import { Notice } from '../ui/states.tsx';
import { showCompare, useComparison } from './mode.ts';

/** Above a way that is open with its own chat, files and terminals. */
export function WayBanner({ session, owner }: { session: Session; owner: string }) {
  const isWay = useComparison(owner, 'ways')?.ways.some(({ id }) => id === session.id);
  function back() {
    showCompare(owner, isWay ? 'ways' : 'before');
    selectSession(owner);
  }
  useCommands([
    { id: 'compare.back', title: 'Back to Compare', group: 'Compare', icon: Columns3, run: back },
  ]);
  const button = (
    <Button small icon={Columns3} onClick={back}>
      Back to Compare
    </Button>
  );
  return (
    <Notice flush actions={button}>
      {isWay
        ? `This is ${session.name}. What you do here stays only if you keep it.`
        : 'This is a copy for Compare. Nothing that you do here stays.'}
    </Notice>
  );
}
