import { tooLargeToAttach } from '../../agent/attachments.ts';
import { MAX_ATTACHMENT_BYTES } from '../../agent/limits.ts';
import { readAll } from '../../common/streams.ts';
import type { ByteEndpoint } from '../endpoint.ts';

/** POST keeps a copy of a file and describes it; GET gives its bytes. */
const attachmentEndpoint: ByteEndpoint = async ({ sessions, attachments }, query, request, response) => {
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

const artifactEndpoint: ByteEndpoint = ({ artifacts }, query, _request, response) =>
  artifacts.serve(query.get('id') ?? '', query.get('artifact') ?? '', response);

export const agentEndpoints: Record<string, ByteEndpoint> = {
  '/api/attachment': attachmentEndpoint,
  '/api/artifact': artifactEndpoint,
};
