import { Archive, Circle, CircleCheck, CircleDashed, CircleDot } from 'lucide-react';
import { api, type Session } from '../api/client.ts';

export const STATUSES = [
  { value: 'backlog', label: 'Backlog', icon: CircleDashed },
  { value: 'todo', label: 'Todo', icon: Circle },
  { value: 'active', label: 'Active', icon: CircleDot },
  { value: 'completed', label: 'Completed', icon: CircleCheck },
  { value: 'archived', label: 'Archived', icon: Archive },
] as const;

export const moveTo = ({ id }: Pick<Session, 'id'>, status: Session['status']) =>
  api.sessions.setStatus.mutate({ id, status });
