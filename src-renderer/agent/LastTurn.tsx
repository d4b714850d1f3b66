import type { Session } from '../api/client.ts';

export default function LastTurn(_props: { session: Session }) {
  return null;
}
