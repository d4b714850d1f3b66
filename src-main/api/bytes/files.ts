import { sha256 } from '../../common/hash.ts';
import { readAll } from '../../common/streams.ts';
import { readWorkspaceFile, writeWorkspaceFile } from '../../files/files.ts';
import { MAX_FILE_BYTES, tooLargeToSave } from '../../files/limits.ts';
import type { ByteEndpoint } from '../endpoint.ts';

/** GET reads a workspace file and PUT saves one. `ETag` and `If-Match` are the SHA-256 of its bytes. */
const fileEndpoint: ByteEndpoint = async (bench, query, request, response) => {
  const sandbox = bench.sandboxes.of(query.get('id') ?? '');
  const path = query.get('path') ?? '';
  if (request.method === 'PUT') {
    const bytes = await readAll(request, MAX_FILE_BYTES, tooLargeToSave);
    await sandbox.wake();
    const ifMatch = request.headers['if-none-match'] === '*' ? null : request.headers['if-match'];
    await bench.records.userSave(sandbox.id, () => writeWorkspaceFile(sandbox.handle, path, bytes, ifMatch));
    response.writeHead(204, { etag: sha256(bytes) }).end();
  } else {
    if (query.has('wake')) await sandbox.wake();
    const bytes = await readWorkspaceFile(sandbox.handle, path);
    response.writeHead(200, { 'content-type': 'application/octet-stream', etag: sha256(bytes) }).end(bytes);
  }
};

export const fileEndpoints: Record<string, ByteEndpoint> = { '/api/file': fileEndpoint };
