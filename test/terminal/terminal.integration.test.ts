import { once } from 'node:events';
import { Terminal } from '@xterm/headless';
import { beforeAll, expect, test } from 'vitest';
import { openSocket } from '../../src-main/api/client.ts';
import { useBerth } from '../support/berth.ts';
import { makeProject } from '../support/project.ts';

const berth = useBerth();
let id;
beforeAll(async () => {
  ({ id } = await berth.open(makeProject({ 'berth.json': { env: { TOKEN: "it's $secret" } } })));
});

/** A window's end of a terminal. */
async function attach(terminal?) {
  terminal ??= await berth.api.terminal.open.mutate({ id });
  const socket = openSocket(berth.address, '/api/terminal', { terminal });
  const screen = new Terminal({ allowProposedApi: true });
  const view = {
    terminal,
    socket,
    received: 0,
    acknowledging: true,
    type: (text) => socket.send(Buffer.from(text)),
    text: () =>
      Array.from({ length: screen.rows }, (_, row) =>
        screen.buffer.active.getLine(screen.buffer.active.baseY + row).translateToString(true),
      ).join('\n'),
    shows: (wanted) => expect.poll(view.text).toMatch(wanted),
    [Symbol.dispose]: () => socket.terminate(),
  };
  socket.on('message', (data, isBinary) => {
    if (!isBinary) return;
    view.received += data.length;
    screen.write(data, () => view.acknowledging && socket.send(JSON.stringify({ ack: data.length })));
  });
  screen.onData(view.type);
  await once(socket, 'open');
  await view.shows(/\S/);
  return view;
}

test("a terminal has the session's environment, resizes, and passes Ctrl-P and Ctrl-C", async () => {
  using view = await attach();
  view.type('echo "$TOKEN in $PWD, 日本語 $((6*7))"\r');
  await view.shows("it's $secret in /workspace, 日本語 42");
  view.type('clear; echo again $((1+1))\r');
  await view.shows(/^again 2/);
  view.type('\x10');
  await view.shows(/# clear; echo again/);
  view.type('\x15echo sleeping $((2+2)); sleep 999\r');
  await view.shows('sleeping 4');
  await expect.poll(async () => (await berth.run(id, 'pgrep -f "^sleep 999"')).code).toBe(0);
  view.type('\x03');
  view.socket.send(JSON.stringify({ size: { cols: 70, rows: 20 } }));
  view.type('until [ "$(stty size)" = "20 70" ]; do sleep 0.1; done; stty size\r');
  await view.shows(/^20 70$/m);
});

test('vim and top work, and a screen is replayed to a window that comes later', async () => {
  using view = await attach();
  view.type('vim note.txt\r');
  await view.shows(/^~ *$/m);
  view.type('iwritten in vim\x1b');
  await view.shows(/^written in vim/);
  view[Symbol.dispose]();

  using later = await attach(view.terminal);
  await later.shows(/^written in vim\s+~/);
  later.type(':wq\r');
  await later.shows(/vim note.txt\n.*# $/m);
  later.type('top\r');
  await later.shows(/PID +USER[\s\S]*berth-g/);
  expect(await berth.sh(id, 'cat note.txt')).toBe('written in vim');
  await berth.api.terminal.close.mutate({ terminal: view.terminal });
});

test('an ended terminal has its exit status; closing one ends its processes and no others', async () => {
  using ending = await attach();
  using closing = await attach();
  ending.type('nohup sleep 801 > /dev/null 2>&1 & exit 3\r');
  await expect
    .poll(
      async () =>
        (await berth.api.terminal.list.query({ id })).find((each) => each.id === ending.terminal).exitCode,
    )
    .toBe(3);
  closing.type('nohup sleep 802 > /dev/null 2>&1 & setsid sleep 803; env -i sleep 804\r');
  const sleepers = () => berth.sh(id, 'pgrep -a -x sleep | grep -o "80[0-9]$" | sort | xargs');
  await expect.poll(sleepers).toBe('801 802 803 804');
  await berth.api.terminal.close.mutate({ terminal: closing.terminal });
  await expect.poll(sleepers).toBe('801');
});

test('`yes` is held back by a window that does not keep up, and obeys Ctrl-C', async () => {
  using view = await attach();
  view.acknowledging = false;
  view.type('yes\r');
  await expect.poll(() => view.received).toBeGreaterThan(100_000);
  // Once every buffer on the way is full, `yes` itself is blocked and writes no more.
  const written =
    'w() { grep wchar /proc/$(pgrep -x yes)/io; }; a=$(w); sleep 0.3; [ "$a" = "$(w)" ] && echo blocked; true';
  await expect.poll(() => berth.sh(id, written)).toBe('blocked');
  expect(view.received).toBeLessThan(1_000_000);

  view.acknowledging = true;
  view.socket.send(JSON.stringify({ ack: view.received }));
  view.type('\x03');
  await view.shows(/workspace# $/m);
});
