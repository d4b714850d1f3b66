import { readdirSync, watch } from 'node:fs';
import { join } from 'node:path';

// One save raises several events.
const SETTLE_MS = 50;

/** Tells open pages, over an event stream, when a file below `folder` changes. */
export function createReloader(folder) {
  const pages = new Set();
  let watchers = [];
  let timer;

  // Each folder is watched by itself: on Linux, a recursive watch loses a file that a save replaces.
  function watchFolders(parent) {
    try {
      watchers.push(watch(parent, onChange).on('error', onChange));
      for (const entry of readdirSync(parent, { withFileTypes: true })) {
        if (entry.isDirectory()) watchFolders(join(parent, entry.name));
      }
    } catch (error) {
      if (error.code !== 'ENOENT') throw error;
    }
  }

  function close() {
    clearTimeout(timer);
    for (const watcher of watchers) watcher.close();
    watchers = [];
  }

  function onChange() {
    clearTimeout(timer);
    timer = setTimeout(() => {
      close();
      watchFolders(folder);
      for (const page of pages) page.write('data: reload\n\n');
    }, SETTLE_MS);
  }

  function subscribe(response) {
    response.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-store' });
    response.flushHeaders();
    pages.add(response);
    response.on('close', () => pages.delete(response));
  }

  watchFolders(folder);
  return { subscribe, close };
}
