import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdtempDisposable, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';

const podman = (...args) => promisify(execFile)('podman', args, { maxBuffer: 2 ** 26 });

/** Like the official image's: it starts as root, makes the cluster from its variables, then drops to its own user. */
const POSTGRES_ENTRYPOINT = [
  'set -e',
  'if [ "$(id -u)" = 0 ]; then chown postgres "$PGDATA"; chmod 700 "$PGDATA"',
  'exec setpriv --reuid=postgres --regid=postgres --clear-groups sh "$0" "$@"; fi',
  'if [ ! -s "$PGDATA/PG_VERSION" ]; then echo "$POSTGRES_PASSWORD" > /tmp/password',
  'initdb --no-sync --auth=scram-sha-256 --username="$POSTGRES_USER" --pwfile=/tmp/password',
  'echo "CREATE DATABASE $POSTGRES_DB" | postgres --single -F postgres; fi',
  'exec "$@"',
];

const DEBIAN = `FROM localhost/berth-base AS debian
RUN mkdir -p /etc/postgresql-common && echo 'create_main_cluster = false' > /etc/postgresql-common/createcluster.conf \\
  && apt-get update && mkdir /debs && cd /debs \\
  && apt-get download busybox-static musl postgresql-15 postgresql-client-15 \\
  && apt-get install -y --no-install-recommends python3-django python3-psycopg2 libxml2 libxslt1.1 libicu72 \\
  && for deb in postgresql*.deb; do dpkg -x $deb /; done && useradd postgres \\
  && mkdir -p /small/bin /small/tmp /small/var/tmp && dpkg -x busybox*.deb /small && dpkg -x musl*.deb /small \\
  && for name in $(/small/bin/busybox --list); do [ -e /small/bin/$name ] || ln -s busybox /small/bin/$name; done \\
  && rm -rf /debs /var/lib/apt/lists/*
`;

const RECIPES = {
  django: DEBIAN,
  postgres: `${DEBIAN}
RUN printf '%s\\n' ${POSTGRES_ENTRYPOINT.map((line) => `'${line}'`).join(' ')} > /entrypoint \\
  && install -d -o postgres /var/run/postgresql
ENV PGDATA=/var/lib/postgresql/data PATH=/usr/lib/postgresql/15/bin:/usr/bin:/bin
VOLUME /var/lib/postgresql/data
EXPOSE 5432
STOPSIGNAL SIGINT
ENTRYPOINT ["sh", "/entrypoint"]
CMD ["postgres"]
`,
  /** musl and BusyBox: no glibc, Node, bash or git. */
  musl: `${DEBIAN}
FROM scratch
COPY --from=debian /small /
ENV PATH=/bin
`,
};

/** The name of an image made from Debian's packages. It is built once for each version of its recipe. */
export async function testImage(kind: keyof typeof RECIPES) {
  const tag = `localhost/berth-test-${kind}:${createHash('sha256').update(RECIPES[kind]).digest('hex').slice(0, 12)}`;
  if (await podman('image', 'exists', tag).catch(() => false)) return tag;
  await using folder = await mkdtempDisposable(path.join(tmpdir(), 'berth-image-'));
  await writeFile(path.join(folder.path, 'Containerfile'), RECIPES[kind]);
  const runtime = await promisify(execFile)('runc', ['--version']).then(
    () => ['--runtime=runc'],
    () => [],
  );
  const limits = ['--ulimit=nofile=1024:1024', '--ulimit=nproc=4096:4096'];
  await podman(...runtime, 'build', '--layers', '--format=docker', ...limits, `--tag=${tag}`, folder.path);
  return tag;
}
