name: Build

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
          cache: npm
      - run: npm run build
      # Without its binary the desktop tests would be skipped.
      - name: Fetch the current Electron
        run: node -p "require('electron')"
      - name: Let Chromium use its sandbox
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: bash .ci/run

  package:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
          cache: npm
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y rpm
      - run: npm run package
      # Installed, so that it has the AppArmor profile that users get, and Chromium's sandbox is on.
      - name: Run the main job in the installed app
        if: runner.os == 'Linux'
        run: |
          sudo apt-get install -y ./release/*.deb xvfb
          npm start -- doctor --fix
          xvfb-run --server-args='-screen 0 1600x1000x24' node scripts/check-app.mjs /opt/Berth/berth-desktop --main-job
      # These runners cannot start a Podman machine.
      - name: Start the app and open a PTY
        if: runner.os == 'macOS'
        run: node scripts/check-app.mjs release/mac*/Berth.app/Contents/MacOS/Berth
      - name: Start the app and open a PTY
        if: runner.os == 'Windows'
        run: node scripts/check-app.mjs release/win-unpacked/Berth.exe
      - uses: actions/upload-artifact@v4
        with:
          name: berth-${{ runner.os }}
          if-no-files-found: error
          path: |
            release/*.AppImage
            release/*.deb
            release/*.rpm
            release/*.dmg
            release/*.exe
