import type { ByteEndpoint } from '../endpoint.ts';

export const agentEndpoints: Record<string, ByteEndpoint> = {};
