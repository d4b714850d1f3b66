import { sha256 } from '../../common/hash.ts';
import { readAll } from '../../common/streams.ts';
import type { Files } from '../../files/files.ts';
import { MAX_FILE_BYTES, tooLargeToSave } from '../../model/fileLimits.ts';
import type { Sandboxes } from '../../sandbox/sandboxes.ts';
import type { ByteEndpoint } from '../endpoint.ts';

/** GET reads a workspace file and PUT saves one. `ETag` and `If-Match` are the SHA-256 of its bytes. */
export const fileEndpoint =
  (sandboxes: Sandboxes, files: Files): ByteEndpoint =>
  async (query, request, response) => {
    const sandbox = sandboxes.of(query.get('id') ?? '');
    const path = query.get('path') ?? '';
    if (request.method === 'PUT') {
      const bytes = await readAll(request, MAX_FILE_BYTES, tooLargeToSave);
      const ifMatch = request.headers['if-none-match'] === '*' ? null : request.headers['if-match'];
      await files.write(sandbox, path, bytes, ifMatch);
      response.writeHead(204, { etag: sha256(bytes) }).end();
    } else {
      const bytes = await files.read(sandbox, path, query.has('wake'));
      response.writeHead(200, { 'content-type': 'application/octet-stream', etag: sha256(bytes) }).end(bytes);
    }
  };
