import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { distFile } from '../common/installation.ts';
import type { Origins, PageSetup } from './site.ts';

/** A bundle on one line. esbuild ends every statement with a semicolon, and writes only ASCII. */
const bundle = (name: string): string =>
  readFileSync(distFile(`${name}.cjs`), 'utf8')
    .replace(/^"use strict";/, '')
    .replace(/^\s*\/\/.*$/gm, '')
    .replace(/\n\s*/g, ' ');

let loaded: { page: string; worker: string; hash: string } | undefined;

function scripts() {
  if (loaded) return loaded;
  const page = bundle('page');
  return (loaded = { page, worker: bundle('worker'), hash: `sha256-${hash('sha256', page, 'base64')}` });
}

/** For a policy. The set-up is in an attribute, so the hash is the same for every page. */
export const pageScriptHash = (): string => scripts().hash;

/** It is inline, so that it costs no request and runs in a page that a service worker kept. */
export const pageScript = (setup: PageSetup): string =>
  `<script data-berth="${encodeURIComponent(JSON.stringify(setup))}">${scripts().page}</script>`;

export const workerScript = (origins: Origins): string =>
  `((berthOrigins) => {${scripts().worker}})(${JSON.stringify(origins)});`;
