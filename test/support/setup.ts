import * as fc from 'fast-check';

// Seeded, so that a failure repeats. BERTH_SEED explores other cases.
fc.configureGlobal({ seed: Number(process.env.BERTH_SEED ?? 20_261_231) });
