import { EventEmitter, once } from 'node:events';
import { spawn } from 'node-pty';
import { openSocket } from '../../src-main/api/client.ts';
import { medians, report, time } from './harness.mjs';

/** One end of a terminal, whichever way it is carried. */
class End extends EventEmitter {
  /** Types, and resolves once `wanted` has come back. */
  ask(typed, wanted) {
    return new Promise((resolve) => {
      let seen = '';
      const look = (text) => {
        seen = seen.slice(-wanted.length) + text;
        if (seen.includes(wanted)) resolve(void this.off('text', look));
      };
      this.on('text', look).type(typed);
    });
  }
}

async function throughBerth(bench, id) {
  const end = new End();
  const socket = bench.adopt(
    openSocket(bench.address, '/api/terminal', { terminal: await bench.api.terminal.open.mutate({ id }) }),
    (each) => each.terminate(),
  );
  socket.on('message', (data, isBinary) => {
    if (!isBinary) return;
    socket.send(JSON.stringify({ ack: data.length }));
    end.emit('text', data.toString());
  });
  await once(socket, 'open');
  return Object.assign(end, { type: (text) => socket.send(Buffer.from(text)) });
}

function bare(bench, container) {
  const end = new End();
  const pty = bench.adopt(spawn('podman', ['exec', '-it', '--detach-keys=', container, 'bash'], {}), (each) =>
    each.kill(),
  );
  pty.onData((text) => end.emit('text', text));
  return Object.assign(end, { type: (text) => pty.write(text) });
}

export async function terminal(bench) {
  const { id, container } = await bench.open(await bench.project([['a', '']]));
  const ends = [await throughBerth(bench, id), bare(bench, container)];
  for (const end of ends) await end.ask('PS1="$((6*7))> "\r', '42> ');

  const [echo, peerEcho] = await medians(101, ...ends.map((end) => () => time(() => end.ask('#', '#'))));
  report('Keystroke to echo', echo, 'ms', { peer: peerEcho, beside: '`podman exec -it`' });
  report('The same, over the peer', echo - peerEcho, 'ms', { atMost: 5 });
  for (const end of ends) await end.ask('\r', '42> ');

  const flood = 'yes $(printf %079d 0) | head -c 50000000; echo done$((1+1))\r';
  const [rate, peerRate] = await medians(
    3,
    ...ends.map((end) => async () => 50_000 / (await time(() => end.ask(flood, 'done2')))),
  );
  report('A 50 MB flood', rate, 'MB/s', { peer: peerRate, beside: '`podman exec -it`', atLeast: 0.5 });

  const [interrupt] = await medians(5, async () => {
    await ends[0].ask("yes $(printf %079d 0) | awk '{ print NR }'\r", '\n300000\r');
    return time(() => ends[0].ask('\x03', '42> '));
  });
  report('Ctrl-C during a flood', interrupt, 'ms', { atMost: 200 });
}
