import { create } from 'zustand';
import { fetchBytes, ProblemError } from '../api/client.ts';
import { monaco } from './monaco.ts';

export interface Buffer {
  model: monaco.editor.ITextModel;
  saved: string;
  hash: string;
}

export const useBuffers = create<Record<string, Buffer | undefined>>(() => ({}));

const textOf = (model: monaco.editor.ITextModel) => model.getValue(undefined, true);

export const isDirty = (buffer: Buffer | undefined): boolean =>
  buffer !== undefined && textOf(buffer.model) !== buffer.saved;

export async function loadBuffer(id: string, path: string): Promise<void> {
  const key = `${id}/${path}`;
  const response = await fetchBytes('/api/file', { id, path });
  const saved = new TextDecoder('utf-8', { ignoreBOM: true }).decode(await response.arrayBuffer());
  closeBuffer(id, path);
  const model = monaco.editor.createModel(saved, undefined, monaco.Uri.file(key));
  if (/[\0\ufffd]/.test(saved) || textOf(model) !== saved) {
    model.dispose();
    throw new ProblemError({
      code: 'invalid',
      message: 'This file is not UTF-8 text with one kind of line ending.',
    });
  }
  model.onDidChangeContent(() => useBuffers.setState({}));
  useBuffers.setState({ [key]: { model, saved, hash: response.headers.get('etag') ?? '' } });
}

export async function saveBuffer(id: string, path: string, buffer: Buffer): Promise<void> {
  const saved = textOf(buffer.model);
  const response = await fetchBytes(
    '/api/file',
    { id, path },
    { method: 'PUT', body: saved, headers: { 'if-match': buffer.hash } },
  );
  useBuffers.setState({ [`${id}/${path}`]: { ...buffer, saved, hash: response.headers.get('etag') ?? '' } });
}

export function closeBuffer(id: string, path: string): void {
  useBuffers.getState()[`${id}/${path}`]?.model.dispose();
  useBuffers.setState({ [`${id}/${path}`]: undefined });
}

addEventListener(
  'beforeunload',
  (event) => Object.values(useBuffers.getState()).some(isDirty) && event.preventDefault(),
);
