import type { Models } from './models.ts';
import { noModel } from './models.ts';

/** Settings' Test: asks the chosen model for one tool call. */
export async function testModel(models: Models, signal = new AbortController().signal) {
  const model = models.model();
  if (!model) throw noModel();
  // It brings the model's client library, which would slow every start.
  return (await import('./model/trial.ts')).tryModel(model, signal);
}
