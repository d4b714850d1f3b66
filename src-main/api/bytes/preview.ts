import type { ByteEndpoint } from '../endpoint.ts';

export const previewEndpoints: Record<string, ByteEndpoint> = {};
