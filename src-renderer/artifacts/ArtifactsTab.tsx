import type { TabProps } from '../shell/WorkTabs.tsx';

export default function ArtifactsTab(_props: TabProps) {
  return null;
}
