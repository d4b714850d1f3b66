export const MAX_MESSAGE_CHARS = 200_000;
export const MAX_REFERENCES = 100;
export const MAX_ATTACHMENTS = 20;
export const MAX_ATTACHMENT_BYTES = 20 * 1024 * 1024;
export const MAX_QUEUED = 50;
