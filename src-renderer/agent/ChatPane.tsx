import type { Session } from '../api/client.ts';

export function ChatPane(_props: { session: Session }) {
  return null;
}
