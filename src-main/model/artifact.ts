import { z } from 'zod';

export const ARTIFACT_KINDS = ['report', 'plan', 'image', 'html'] as const;

export const artifactSchema = z.object({
  id: z.string(),
  title: z.string(),
  type: z.enum(ARTIFACT_KINDS),
  mediaType: z.string(),
  createdAt: z.number(),
});
export type Artifact = z.infer<typeof artifactSchema>;

const SIGNATURES: [RegExp, string][] = [
  [/^\x89PNG\r\n/, 'image/png'],
  [/^\xff\xd8\xff/, 'image/jpeg'],
  [/^GIF8[79]a/, 'image/gif'],
  [/^RIFF.{4}WEBP/s, 'image/webp'],
];

/** The media type of a picture that both browsers and models take, by its bytes and not by its name. */
export const imageType = (bytes: Buffer): string | null =>
  SIGNATURES.find(([signature]) => signature.test(bytes.toString('latin1', 0, 12)))?.[1] ?? null;
