import { z } from 'zod';
import type { Step } from '../guest/rebuild.ts';
import type { Handle } from '../sandbox/handle.ts';
import type { Objects } from './objects.ts';
import { below, type Entry, encodeTree, INHERITED, PIECE_BYTES } from './tree.ts';

const STEPS_PER_CALL = 1000;
const BYTES_PER_CALL = 8 * 1024 * 1024;

type Planned = [step: Step, bytes?: Buffer];

/** A file's contents, in parts that each fit a frame. */
export async function* contentsOf(objects: Objects, { kind, ref }: Entry): AsyncGenerator<Buffer> {
  for (const hash of kind === 'pieces' ? (await objects.tree(ref)).map((piece) => piece.ref) : [ref]) {
    const bytes = await objects.blob(hash);
    for (let at = 0; at < bytes.length; at += PIECE_BYTES) yield bytes.subarray(at, at + PIECE_BYTES);
  }
}

async function* plan(
  objects: Objects,
  way: string,
  from: string | null,
  to: string,
): AsyncGenerator<Planned> {
  const before = new Map((from ? await objects.tree(from) : []).map((entry) => [entry.name, entry]));
  const entries = await objects.tree(to);
  const names = new Set(entries.map(({ name }) => name));
  const inherited = entries.filter(({ kind, ref }) => kind === 'unkept' && ref === INHERITED);
  yield [
    { do: 'open', way, ...(!from && { only: [...names], inherited: inherited.map(({ name }) => name) }) },
  ];
  for (const { name, kind } of before.values())
    if (!names.has(name) && kind !== 'unkept') yield [{ do: 'remove', way: below(way, name) }];

  for (const entry of entries) {
    const [here, old] = [below(way, entry.name), before.get(entry.name)];
    if (entry.kind === 'unkept' || (old && encodeTree([old]) === encodeTree([entry]))) continue;
    if (entry.kind === 'folder')
      yield* plan(objects, here, old?.kind === 'folder' ? old.ref : null, entry.ref);
    else if (entry.kind === 'link') yield [{ do: 'link', way: here, target: entry.ref }];
    else {
      let parts = 0;
      for await (const bytes of contentsOf(objects, entry))
        yield [{ do: parts++ === 0 ? 'write' : 'append', way: here, length: bytes.length }, bytes];
      if (parts === 0) yield [{ do: 'write', way: here, length: 0 }];
    }
    yield [{ do: 'close', way: here, entry }];
  }
}

/**
 * Makes a folder that nothing else is using exactly as an exact snapshot has it. `from` is what it holds now,
 * if that is known. Running it again finishes an interrupted run. Gives the inherited paths that were not there.
 */
export async function rebuild(
  objects: Objects,
  handle: Handle,
  root: string,
  from: string | null,
  to: string,
  signal?: AbortSignal,
): Promise<string[]> {
  let [batch, size]: [Planned[], number] = [[], 0];
  const missing: string[][] = [];
  const send = async () => {
    const input = { root, steps: batch.map(([step]) => step) };
    const body = Buffer.concat(batch.flatMap(([, bytes]) => bytes ?? []));
    missing.push(
      (await handle.call('snapshot.rebuild', input, z.array(z.string()), { body, signal })).result,
    );
    [batch, size] = [[], 0];
  };
  for await (const planned of plan(objects, '', from, to)) {
    size += planned[1]?.length ?? 0;
    if (batch.push(planned) >= STEPS_PER_CALL || size >= BYTES_PER_CALL) await send();
  }
  await send();
  return missing.flat();
}
