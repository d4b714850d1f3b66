// Writes resources/berth.schema.json from the schema that Berth itself checks against.
import { writeFileSync } from 'node:fs';
import { jsonSchema } from '../src-main/model/settings.ts';

writeFileSync(
  new URL('../resources/berth.schema.json', import.meta.url),
  `${JSON.stringify(jsonSchema(), null, 2)}\n`,
);
