export default function AgentSettings() {
  return null;
}
