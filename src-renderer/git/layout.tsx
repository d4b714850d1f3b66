import { Columns2 } from 'lucide-react';
import { useRemembered } from '../api/remembered.ts';
import { useCommands } from '../commands/registry.ts';
import { IconButton } from '../ui/Button.tsx';

export const useSplit = () => useRemembered('diff/split', false);

export function SplitToggle({ active, small }: { active: boolean; small?: boolean }) {
  const [split, setSplit] = useSplit();
  const run = () => setSplit(!split);
  useCommands(
    active
      ? [
          {
            id: 'diff.split',
            title: `Show diffs ${split ? 'inline' : 'side by side'}`,
            group: 'Source Control',
            icon: Columns2,
            run,
          },
        ]
      : [],
  );
  return <IconButton small={small} icon={Columns2} label="Side by side" aria-pressed={split} onClick={run} />;
}
