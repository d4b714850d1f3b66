import { z } from 'zod';
import { BerthError } from '../../common/errors.ts';
import type { Model, Server } from '../models.ts';
import { askJson } from './http.ts';

/** Where each listens unless told otherwise. */
export const USUAL_SERVERS = [
  { name: 'Ollama', port: 11434 },
  { name: 'LM Studio', port: 1234 },
  { name: 'llama.cpp', port: 8080 },
  { name: 'vLLM', port: 8000 },
];

const LOOK_SECONDS = 2;
const LIST_SECONDS = 10;
/** For a server that does not tell. One that has less says so with an error, and Berth then sends less. */
export const ASSUMED_CONTEXT_TOKENS = 32_768;
const OLLAMA_LEAST_TOKENS = 4096;

const tokens = z.int().positive().optional().catch(undefined);
const listSchema = z.object({
  data: z
    .array(
      z.object({
        id: z.string(),
        max_model_len: tokens,
        context_length: tokens,
        loaded_context_length: tokens,
      }),
    )
    .nullable(),
});
const ollamaSchema = z.object({ models: z.array(z.object({ name: z.string(), context_length: tokens })) });
const llamaCppSchema = z.object({ default_generation_settings: z.object({ n_ctx: tokens }) });

const briefly = (server: Server, seconds: number) => ({
  ...server,
  patienceSeconds: Math.min(seconds, server.patienceSeconds),
});

export async function listModels(server: Server, signal?: AbortSignal): Promise<string[]> {
  const list = listSchema.safeParse(await askJson(briefly(server, LIST_SECONDS), 'models', { signal }));
  if (list.data) return [...new Set(list.data.data?.map(({ id }) => id))].filter(Boolean).sort();
  throw new BerthError('failed', `${server.url} is not an OpenAI-compatible server.`, {
    fix: 'Its address usually ends in /v1.',
  });
}

/** The model servers on these ports of this computer. No key is sent. */
export async function findServers(ports = USUAL_SERVERS.map(({ port }) => port)) {
  const looks = ports.map(async (port) => {
    const url = `http://127.0.0.1:${port}/v1`;
    const models = await listModels({ url, patienceSeconds: LOOK_SECONDS }).catch(() => null);
    const name = USUAL_SERVERS.find((each) => each.port === port)?.name ?? `Port ${port}`;
    return models ? [{ name, url, models }] : [];
  });
  return (await Promise.all(looks)).flat();
}

/** How many tokens the server really gives this model, where it tells. */
export async function servedContext(model: Model, signal?: AbortSignal): Promise<number | undefined> {
  const get = async <Schema extends z.ZodType>(path: string, schema: Schema) =>
    schema.safeParse(await askJson(briefly(model, LIST_SECONDS), path, { signal }).catch(() => null)).data;
  const entryIn = (list?: z.infer<typeof listSchema>) => list?.data?.find(({ id }) => id === model.model);

  const list = await get('models', listSchema);
  const listed = entryIn(list)?.max_model_len ?? entryIn(list)?.context_length;
  if (!list || listed) return listed;

  const [ollama, llamaCpp, lmStudio] = await Promise.all([
    get('../api/ps', ollamaSchema),
    get('../props', llamaCppSchema),
    get('../api/v0/models', listSchema),
  ]);
  if (!ollama) return llamaCpp?.default_generation_settings.n_ctx ?? entryIn(lmStudio)?.loaded_context_length;

  // Ollama drops what does not fit without a word, and tells the size only of a model that is loaded.
  const loadedIn = (running?: z.infer<typeof ollamaSchema>) =>
    running?.models.find(({ name }) => name === model.model || name === `${model.model}:latest`);
  let loaded = loadedIn(ollama);
  if (!loaded) {
    await askJson(model, '../api/generate', { body: JSON.stringify({ model: model.model }), signal }).catch(
      () => {},
    );
    loaded = loadedIn(await get('../api/ps', ollamaSchema));
  }
  return loaded?.context_length ?? model.context ?? OLLAMA_LEAST_TOKENS;
}

export async function contextOf(model: Model, signal?: AbortSignal): Promise<number> {
  const served = await servedContext(model, signal);
  return Math.min(model.context ?? served ?? ASSUMED_CONTEXT_TOKENS, served ?? Number.POSITIVE_INFINITY);
}
