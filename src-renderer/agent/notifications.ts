export function useAgentNotifications(): void {}
