import { agentEndpoints } from './bytes/agent.ts';
import { fileEndpoints } from './bytes/files.ts';
import { previewEndpoints } from './bytes/preview.ts';
import type { ByteEndpoint, SocketEndpoint } from './endpoint.ts';
import { execSocket } from './sockets/exec.ts';
import { terminalSocket } from './sockets/terminal.ts';

export const BYTE_ENDPOINTS = new Map<string, ByteEndpoint>(
  Object.entries({ ...fileEndpoints, ...previewEndpoints, ...agentEndpoints }),
);

export const SOCKET_ENDPOINTS = new Map<string, SocketEndpoint>([
  ['/api/exec', execSocket],
  ['/api/terminal', terminalSocket],
]);
