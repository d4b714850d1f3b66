import path from 'node:path';

/**
 * Playwright's options for launching Chromium or Electron. Whenever the host gains or loses an address, Chromium fails
 * all waiting requests with ERR_NETWORK_CHANGED, those to loopback too. A rootful Podman does that at every start of a
 * sandbox, in any test that runs alongside, so there the browser is kept from seeing addresses.
 */
export function withSteadyNetwork(executablePath, env = process.env) {
  if (process.platform !== 'linux' || process.getuid() !== 0) return { executablePath, env };
  return {
    executablePath: path.join(import.meta.dirname, 'steady-network.py'),
    env: { ...env, BERTH_WRAPPED: executablePath },
  };
}
