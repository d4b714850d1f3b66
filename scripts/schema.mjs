// Writes resources/berth.schema.json from the schema that Berth itself checks against.
import { writeFileSync } from 'node:fs';
import { jsonSchema } from '../src-main/sessions/settings.ts';

writeFileSync(
  new URL('../resources/berth.schema.json', import.meta.url),
  `${JSON.stringify(jsonSchema(), null, 2)}\n`,
);
