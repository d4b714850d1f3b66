import type { Session } from '../api/client.ts';

export function useFileCommands(_session: Session): void {}
