import { fileEndpoint } from './bytes/files.ts';
import type { ByteEndpoint, SocketEndpoint } from './endpoint.ts';
import { execSocket } from './sockets/exec.ts';
import { terminalSocket } from './sockets/terminal.ts';

export const BYTE_ENDPOINTS = new Map<string, ByteEndpoint>([['/api/file', fileEndpoint]]);

export const SOCKET_ENDPOINTS = new Map<string, SocketEndpoint>([
  ['/api/exec', execSocket],
  ['/api/terminal', terminalSocket],
]);
