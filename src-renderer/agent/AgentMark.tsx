export function AgentMark(_props: { sessionId: string }) {
  return null;
}
