import { useQuery } from '@tanstack/react-query';
import { Share2 } from 'lucide-react';
import { type Session, trpc } from '../api/client.ts';
import { openDialog } from '../ui/Dialog.tsx';

export function useShareAction(session: Session) {
  const { data } = useQuery(trpc.share.get.queryOptions({ id: session.id }));
  const shared = Boolean(data?.link);
  return {
    id: 'share.open',
    icon: Share2,
    pressed: shared,
    // A link that exists can always be revoked.
    disabled: !shared && session.status !== 'todo' && session.status !== 'active',
    async run() {
      const { default: ShareDialog } = await import('./ShareDialog.tsx');
      await openDialog(<ShareDialog session={session} />);
    },
  };
}
