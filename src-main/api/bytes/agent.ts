import type { Artifacts } from '../../artifacts/artifacts.ts';
import type { Attachments } from '../../chat/attachments.ts';
import { tooLargeToAttach } from '../../chat/attachments.ts';
import { readAll } from '../../common/streams.ts';
import { MAX_ATTACHMENT_BYTES } from '../../model/chatLimits.ts';
import type { SessionStore } from '../../store/sessions.ts';
import type { ByteEndpoint } from '../endpoint.ts';

/** POST keeps a copy of a file and describes it; GET gives its bytes. */
export const attachmentEndpoint =
  (sessions: SessionStore, attachments: Attachments): ByteEndpoint =>
  async (query, request, response) => {
    const { id } = sessions.get(query.get('id') ?? '');
    if (request.method === 'POST') {
      const bytes = await readAll(request, MAX_ATTACHMENT_BYTES, tooLargeToAttach);
      const attachment = await attachments.add(id, query.get('name') ?? '', bytes);
      response.writeHead(201, { 'content-type': 'application/json' }).end(JSON.stringify(attachment));
    } else {
      const wanted = query.get('attachment') ?? '';
      const [{ image }, bytes] = await Promise.all([
        attachments.describe(id, wanted),
        attachments.read(id, wanted),
      ]);
      response.writeHead(200, { 'content-type': image ?? 'application/octet-stream' }).end(bytes);
    }
  };

export const artifactEndpoint =
  (artifacts: Artifacts): ByteEndpoint =>
  (query, _request, response) =>
    artifacts.serve(query.get('id') ?? '', query.get('artifact') ?? '', response);
