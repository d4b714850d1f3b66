import { hash } from 'node:crypto';
import http from 'node:http';
import { get, medians, podman, report, time } from './harness.mjs';

const TEXT = 'x'.repeat(10_000);

function* manyFiles(count) {
  for (let index = 0; index < count; index++) yield [`p${index >> 12}/d${index >> 6}/f${index}.txt`, ''];
}

export async function files(bench) {
  const { id, container } = await bench.open(await bench.project([['file.txt', TEXT]]));
  const url = `http://127.0.0.1:${bench.address.port}/api/file?id=${id}&path=file.txt`;
  const agent = bench.adopt(new http.Agent({ keepAlive: true }), (each) => each.destroy());
  const options = { agent, headers: { authorization: `Bearer ${bench.address.token}` } };
  const [peer] = await medians(11, () => time(() => podman('exec', container, 'cat', '/workspace/file.txt')));
  // As the editor saves: with the hash of what it loaded.
  const body = Buffer.from(TEXT);
  const put = {
    ...options,
    method: 'PUT',
    body,
    headers: { ...options.headers, 'if-match': hash('sha256', body) },
  };
  const [read, save] = await medians(
    501,
    () => time(() => get(url, options)),
    () => time(() => get(url, put)),
  );
  report('Read a 10 KB file', read, 'ms', { peer, beside: '`podman exec`', atMost: 0.02 });
  report('Save a 10 KB file', save, 'ms', { peer, beside: '`podman exec`', atMost: 0.02 });
}

export async function status(bench) {
  for (const count of [50_000, 500_000]) {
    const big = await bench.open(await bench.project(manyFiles(count)), { inPlace: true });
    const timed =
      'start=$(date +%s%N); git -C /workspace status --porcelain=v2 -z --untracked-files=all > /dev/null; echo $(($(date +%s%N) - start))';
    const [ours, git] = await medians(
      7,
      () => time(() => bench.api.git.status.query({ id: big.id })),
      async () => Number(await podman('exec', big.container, 'sh', '-c', timed)) / 1e6,
    );
    report(`Status of ${count.toLocaleString('en')} files`, ours, 'ms', {
      peer: git,
      beside: 'git in the sandbox',
      atMost: count === 50_000 ? 1.3 : undefined,
    });
    const { files, git: changes } = bench.api;
    const find = (round) => time(() => files.find.query({ id: big.id, query: `f${count - 1 - round}` }));
    const others = {
      'Review list': () => time(() => changes.review.query({ id: big.id })),
      'Search in files': () => time(() => files.search.query({ id: big.id, query: 'needle' })),
      // Any change of names has the files listed anew.
      'Quick open, first key': (round) =>
        files.remove.mutate({ id: big.id, path: 'nothing' }).then(() => find(round)),
      'Quick open, each further key': find,
    };
    for (const [work, measure] of Object.entries(others))
      report(`${work}, ${count.toLocaleString('en')} files`, ...(await medians(3, measure)), 'ms');
  }
}
