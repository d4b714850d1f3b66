// Measures Berth through its real API beside each peer, in one run. `npm run bench -- preview files` runs some parts.
import { cpus, totalmem } from 'node:os';
import { checkpoints } from './bench/checkpoints.mjs';
import { files, status } from './bench/files.mjs';
import { Bench } from './bench/harness.mjs';
import { landing } from './bench/landing.mjs';
import { preview } from './bench/preview.mjs';
import { resources } from './bench/resources.mjs';
import { sessions } from './bench/sessions.mjs';
import { stalls } from './bench/stalls.mjs';
import { terminal } from './bench/terminal.mjs';
import { window } from './bench/window.mjs';

const PARTS = { sessions, files, status, preview, terminal, window, resources, checkpoints, landing, stalls };

const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
const unknown = wanted.find((name) => !(name in PARTS));
if (unknown) {
  console.error(`There is no part "${unknown}". The parts: ${Object.keys(PARTS).join(', ')}.`);
  process.exit(2);
}

console.log(
  `${cpus().length} cores (${cpus()[0].model}), ${Math.round(totalmem() / 2 ** 30)} GB, Node ${process.versions.node}\n`,
);
console.log('| Work | Berth | Beside | Ratio | Target | |\n|---|---|---|---|---|---|');
for (const name of wanted) {
  await using bench = await Bench.start(PARTS[name].nodeOptions);
  await PARTS[name](bench);
}
process.exit();
