import type { TabProps } from '../shell/WorkTabs.tsx';

export default function ChangesTab(_props: TabProps) {
  return null;
}
