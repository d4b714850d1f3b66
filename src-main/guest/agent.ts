export const agentOps = {};
