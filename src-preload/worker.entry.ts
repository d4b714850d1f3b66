// The proxy puts this ahead of every worker's own script, inside a function that gives it the origins.
import type { Origins } from '../src-main/preview/site.ts';
import { rerouteCalls } from './page/calls.ts';

declare const berthOrigins: Origins;

rerouteCalls(berthOrigins);
