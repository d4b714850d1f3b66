#!/bin/sh
# Builds Berth's default image from Debian's packages and a Node of this computer, for places where no
# container registry answers. Keep its contents in step with the Containerfile beside it.
#
# Usage: sh image-from-debian.sh TAG NODE_EXECUTABLE
set -eu

SUITE=bookworm
PACKAGES=bash,build-essential,ca-certificates,curl,git,less,procps,ripgrep,vim-tiny
PACKAGES=$PACKAGES,python3,python3-pip,python3-venv,python-is-python3

say() { printf '%s\n' "$*" >&2; }
fail() { say "$*"; exit 1; }

if [ $# -ne 2 ]; then
  say 'Usage: sh image-from-debian.sh TAG NODE_EXECUTABLE'
  exit 2
fi
tag=$1
podman=${PODMAN:-podman}

command -v mmdebstrap >/dev/null ||
  fail 'Building the image without a registry needs mmdebstrap: sudo apt-get install mmdebstrap'
command -v "$podman" >/dev/null || fail "Podman was not found as '$podman'. Install it, or set PODMAN."
node=$(command -v "$2") && node=$(readlink -f "$node") && [ -x "$node" ] || fail "'$2' is not an executable."
version=$("$node" -p process.versions.node) || fail "'$2' is not a working Node."
[ "${version%%.*}" -ge 24 ] || fail "The image needs Node 24 or newer, but '$2' is $version."
prefix=$(dirname "$(dirname "$node")")

work=$(mktemp -d "${TMPDIR:-/tmp}/berth-image.XXXXXX")
stage=$work/stage/opt/node
child=

clean_up() {
  trap '' HUP INT TERM
  if [ -n "$child" ]; then
    # mmdebstrap only ends once apt and dpkg have, so signal them all.
    kill -TERM "-$child" 2>/dev/null || true
    wait "$child" 2>/dev/null || true
  fi
  rm -rf --one-file-system "$work"
}
trap clean_up EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM

# A shell runs no trap during a foreground command, so long steps run in a group of their own.
interruptible() {
  setsid "$@" >&2 &
  child=$!
  status=0
  wait "$child" || status=$?
  child=
  return "$status"
}

stage_libraries() {
  ldd "$node" | sed -n 's/^[[:space:]]*\([^ ]*\) => \(.*\) (0x[0-9a-f]*)$/\1 \2/p' |
    while read -r name path; do
      case $name in
        # The C library has to match the image's loader.
        libc.so* | libm.so* | libdl.so* | libpthread.so* | librt.so* | libresolv.so* | *ld-linux*) continue ;;
        libstdc++.so* | libgcc_s.so*) [ "$prefix" != /usr ] || continue ;;
      esac
      case $(readlink -f "$path") in
        "$prefix"/*) cp -L "$path" "$stage/lib/$name" ;;
      esac
    done
  # A system's Node has no run path that would lead to its libraries. The name sorts after Debian's own
  # entries, so that other programs keep Debian's builds.
  if [ "$prefix" = /usr ]; then
    mkdir -p "$work/stage/etc/ld.so.conf.d"
    echo /opt/node/lib >"$work/stage/etc/ld.so.conf.d/zz-node.conf"
  fi
}

# Follows a command such as npm to its package, which distributions keep in different places.
stage_package() {
  [ -e "$prefix/bin/$1" ] || return 1
  entry=$(readlink -f "$prefix/bin/$1")
  package=$(dirname "$(dirname "$entry")")
  [ -f "$package/package.json" ] || return 1
  cp -RL "$package" "$stage/lib/node_modules/$1" || fail "Could not copy $package."
  # A built-in npmrc describes this computer's folders.
  rm -f "$stage/lib/node_modules/$1/npmrc"
  ln -s "../lib/node_modules/$1/${entry#"$package"/}" "$stage/bin/$1"
}

stage_headers() {
  [ -f "$prefix/include/node/node.h" ] ||
    fail "Node's headers are not in $prefix/include/node. Install them, or use an official build of Node."
  cp -RL "$prefix/include/node" "$stage/include/node"
  # A Node built against shared libraries keeps their headers outside its own, where node-gyp never looks.
  for header in uv.h uv openssl; do
    if [ ! -e "$stage/include/node/$header" ] && [ -e "$prefix/include/$header" ]; then
      cp -RL "$prefix/include/$header" "$stage/include/node/$header"
    fi
  done
}

say "[1/3] Collecting Node $version"
umask 022
mkdir -p "$stage/bin" "$stage/lib/node_modules" "$stage/include" "$work/stage/etc/profile.d"
cp "$node" "$stage/bin/node"
stage_libraries
stage_package npm || fail "There is no npm beside $node."
ln -s ../lib/node_modules/npm/bin/npx-cli.js "$stage/bin/npx"
stage_package corepack || true
stage_headers
# Debian's /etc/profile resets PATH in login shells.
echo 'export PATH="/opt/node/bin:$PATH"' >"$work/stage/etc/profile.d/node.sh"
tar -C "$work/stage" --owner=0 --group=0 --mode=a+rX,go-w -cf "$work/node.tar" opt etc

say "[2/3] Installing Debian $SUITE (about a minute)"
set -- mmdebstrap
# Interrupted as root, mmdebstrap leaves mounts and its folder behind. In a namespace of its own the mounts
# end with it, and the folder goes with ours. For other users it makes such a namespace itself.
if [ "$(id -u)" = 0 ] && unshare --mount true 2>/dev/null; then
  chmod 755 "$work"
  set -- env TMPDIR="$work" unshare --mount mmdebstrap
fi
# The hooks are single-quoted because mmdebstrap gives them the new root as $1.
interruptible "$@" --variant=apt --include="$PACKAGES" \
  --dpkgopt='path-exclude=/usr/share/man/*' \
  --dpkgopt='path-exclude=/usr/share/locale/*' \
  --dpkgopt='path-exclude=/usr/share/doc/*' \
  --dpkgopt='path-include=/usr/share/doc/*/copyright' \
  --customize-hook="tar-in '$work/node.tar' /" \
  --customize-hook='chroot "$1" ldconfig' \
  --customize-hook='chroot "$1" update-alternatives --quiet --install /usr/bin/vim vim /usr/bin/vim.tiny 10' \
  --customize-hook='chroot "$1" env -i PATH=/opt/node/bin:/usr/bin npm --version --logs-max=0 ||
    { echo "This Node does not run on Debian. Use an official or a conda-forge build." >&2; exit 1; }' \
  --customize-hook='rm -rf "$1/etc/resolv.conf" "$1/etc/hostname" "$1/root/.npm"' \
  "$SUITE" "$work/root.tar" || fail 'mmdebstrap could not build the image; its output above says why.'

say "[3/3] Importing $tag"
interruptible "$podman" import --quiet \
  --change 'ENV PATH=/opt/node/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin' \
  --change 'ENV LANG=C.UTF-8' \
  --change 'ENV npm_package_config_node_gyp_nodedir=/opt/node' \
  --change 'ENV PIP_BREAK_SYSTEM_PACKAGES=1' \
  --change 'CMD ["/bin/bash"]' \
  "$work/root.tar" "$tag" || fail 'Podman could not import the image; its output above says why.'
say "Built $tag"
