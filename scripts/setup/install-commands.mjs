// What each system calls the things that Berth needs, and how it installs them.
import { sudoFor } from './system-change.mjs';

const withFlags = (command) => (packages) => [[...command, ...packages]];

const MANAGERS = {
  'apt-get': {
    platform: 'linux',
    refresh: ['apt-get', 'update'],
    // A new machine often runs its own updates at boot, so wait for the lock.
    install: withFlags(['apt-get', 'install', '-y', '-o', 'DPkg::Lock::Timeout=120']),
    packages: {
      // runc, because Debian 12's crun refuses hybrid cgroups.
      podman: 'podman runc netavark aardvark-dns iptables slirp4netns catatonit uidmap',
      // Derivatives such as Ubuntu lack Debian's keys.
      mmdebstrap: 'mmdebstrap debian-archive-keyring',
      git: 'git',
      'git-lfs': 'git-lfs',
      'git-crypt': 'git-crypt',
      'ssh-keygen': 'openssh-client',
      compiler: 'build-essential python3',
      chromium: 'chromium',
      xvfb: 'xvfb xauth',
    },
  },
  dnf: {
    platform: 'linux',
    install: withFlags(['dnf', 'install', '-y']),
    packages: {
      podman: 'podman',
      git: 'git',
      'git-lfs': 'git-lfs',
      'git-crypt': 'git-crypt',
      'ssh-keygen': 'openssh-clients',
      compiler: 'gcc-c++ make python3',
      chromium: 'chromium',
      xvfb: 'xorg-x11-server-Xvfb',
    },
  },
  pacman: {
    platform: 'linux',
    install: withFlags(['pacman', '-S', '--needed', '--noconfirm']),
    packages: {
      podman: 'podman',
      git: 'git',
      'git-lfs': 'git-lfs',
      'git-crypt': 'git-crypt',
      'ssh-keygen': 'openssh',
      compiler: 'gcc make python',
      chromium: 'chromium',
      xvfb: 'xorg-server-xvfb',
    },
  },
  zypper: {
    platform: 'linux',
    install: withFlags(['zypper', '--non-interactive', 'install']),
    packages: {
      podman: 'podman',
      git: 'git',
      'git-lfs': 'git-lfs',
      'git-crypt': 'git-crypt',
      'ssh-keygen': 'openssh-clients',
      compiler: 'gcc-c++ make python3',
      chromium: 'chromium',
      xvfb: 'xvfb-run',
    },
  },
  brew: {
    platform: 'darwin',
    install: withFlags(['brew', 'install']),
    // Homebrew's Chromium is unsigned, and macOS refuses to open it.
    packages: {
      podman: 'podman',
      git: 'git',
      'git-lfs': 'git-lfs',
      'git-crypt': 'git-crypt',
      chromium: 'google-chrome',
    },
  },
  winget: {
    platform: 'win32',
    install: (ids) =>
      ids.map((id) => ['winget', 'install', '--exact', '--id', id, '--accept-source-agreements']),
    packages: { podman: 'RedHat.Podman', git: 'Git.Git', chromium: 'Google.Chrome' },
  },
};

export function pickManager(platform, isOnPath) {
  return Object.keys(MANAGERS).find((name) => MANAGERS[name].platform === platform && isOnPath(name));
}

export const offers = (manager, need) => Boolean(MANAGERS[manager]?.packages[need]);

/** The commands that install `needs`. `refresh`, where there is one, comes first and may fail. */
export function installCommands(manager, needs, user) {
  const { platform, refresh, install, packages } = MANAGERS[manager];
  const sudo = platform === 'linux' ? sudoFor(user) : [];
  const names = needs.flatMap((need) => packages[need].split(' '));
  return {
    refresh: refresh && [...sudo, ...refresh],
    install: install(names).map((argv) => [...sudo, ...argv]),
  };
}
