import { statSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { needsProfile, profileFor } from '../../scripts/setup/apparmor.mjs';
import { installSteps } from '../../scripts/setup/dependencies.mjs';
import { machineState } from '../../scripts/setup/engine.mjs';
import { isExecutable, installFolders as setupFolders } from '../../scripts/setup/programs.mjs';
import { TICKET_LIFE_MS, Tickets } from '../../src-main/api/tickets.ts';
import {
  browserCommand,
  installFolders,
  lookupVariables,
  lostItsSandbox,
} from '../../src-main/common/platform.ts';
import { ROOT } from '../support/project.ts';

const DOCK = { PATH: '/usr/bin:/bin:/usr/sbin:/sbin' };
const WINDOWS = {
  PATH: String.raw`C:\WINDOWS\system32;C:\Program Files\Git\cmd`,
  ProgramFiles: String.raw`C:\Program Files`,
  LOCALAPPDATA: String.raw`C:\Users\Zoë Ann\AppData\Local`,
};

describe('finding programs', () => {
  test("an app from the Dock gets Homebrew's folders, after its own and once", () => {
    const variables = lookupVariables('darwin', DOCK);
    expect(variables).toEqual({
      PATH: `${DOCK.PATH}:/opt/podman/bin:/opt/homebrew/bin:/usr/local/bin:/opt/local/bin`,
    });
    expect(lookupVariables('darwin', variables)).toEqual({});
  });

  test("Windows gets each installer's folder, and does not look in the working folder", () => {
    const { PATH, ...others } = lookupVariables('win32', WINDOWS);
    expect(PATH.split(';')).toEqual([
      ...WINDOWS.PATH.split(';'),
      String.raw`C:\Program Files\Podman`,
      String.raw`C:\Program Files\RedHat\Podman`,
      String.raw`C:\Program Files\GitHub CLI`,
      String.raw`C:\Users\Zoë Ann\AppData\Local\Programs\Podman`,
      String.raw`C:\Users\Zoë Ann\AppData\Local\Programs\Git\cmd`,
    ]);
    expect(others).toEqual({ NoDefaultCurrentDirectoryInExePath: '1' });
  });

  test('Linux is left alone, and a missing PATH gains no empty entry', () => {
    expect(lookupVariables('linux', DOCK)).toEqual({});
    expect(lookupVariables('darwin', {}).PATH).toMatch(/^\/opt/);
  });

  test.for(['darwin', 'win32', 'linux'])('set-up and Berth look in the same folders on %s', (platform) => {
    for (const env of [WINDOWS, {}])
      expect(setupFolders(platform, env)).toEqual(installFolders(platform, env));
  });

  test('on Windows a program need not be a plain file, since winget is none', () => {
    expect(['win32', 'linux'].map((platform) => isExecutable(ROOT, platform))).toEqual([true, false]);
    expect(isExecutable(path.join(ROOT, 'absent.exe'), 'win32')).toBe(false);
  });
});

describe('set-up', () => {
  test("runs no install script but node-pty's, and that only on Linux", () => {
    const lines = (platform) =>
      installSteps(platform).map(({ folder, args }) => `${folder}: ${args[0]} ${args[1]}`);
    expect(lines('win32')).toEqual([': ci --ignore-scripts']);
    expect(lines('darwin')).toEqual([': ci --ignore-scripts']);
    expect(lines('linux')).toEqual([': ci --ignore-scripts', 'node_modules/node-pty: run install']);
  });

  test.for(['arm64', 'x64'])("the build makes node-pty's helper for %s Macs executable", (arch) => {
    const helper = path.join(ROOT, `node_modules/node-pty/prebuilds/darwin-${arch}/spawn-helper`);
    expect(statSync(helper).mode & 0o111).toBe(0o111);
  });

  test.for([
    ['darwin', {}, '[]\n', 'missing'],
    ['win32', {}, '[{"Name":"podman-machine-default","Running":false}]', 'stopped'],
    ['darwin', {}, '[{"Name":"a","Running":false},{"Name":"b","Running":true}]', 'ready'],
    ['darwin', {}, '', 'ready'],
    ['darwin', { CONTAINER_HOST: 'ssh://me@box' }, '[]', 'ready'],
    ['linux', {}, '[]', 'ready'],
  ])('on %s with %j, the machines %j are %s', ([platform, env, listed, state]) => {
    expect(machineState(platform, env, () => listed)).toBe(state);
  });

  test('only a user with a display on a restricted system needs an AppArmor profile', () => {
    const ubuntu = { restriction: '1\n', isRoot: false, env: { WAYLAND_DISPLAY: 'wayland-0' } };
    expect(needsProfile(ubuntu)).toBe(true);
    for (const other of [{ restriction: '0\n' }, { restriction: '' }, { isRoot: true }, { env: {} }])
      expect(needsProfile({ ...ubuntu, ...other })).toBe(false);
  });

  test('the profile names one program, whatever its path holds', () => {
    const { file, text } = profileFor('/home/zoë/my "app*"/{a,b}/electron');
    expect(text).toContain(
      String.raw` "/home/zo\xc3\xab/my \x22app\x2a\x22/\x7ba\x2cb\x7d/electron" flags=(unconfined) {`,
    );
    expect(file).toMatch(/^\/etc\/apparmor\.d\/berth-electron-\w{8}$/);
    expect(profileFor('/other/electron').file).not.toBe(file);
  });
});

describe('opening the browser', () => {
  test("each system's opener gets the address, and on macOS not as an argument", () => {
    const url = 'http://127.0.0.1:4000/open?ticket=t&folder=%2Fa';
    expect(['linux', 'win32', 'darwin'].map((platform) => browserCommand(platform, url))).toEqual([
      { argv: ['xdg-open', url] },
      { argv: ['rundll32', 'url.dll,FileProtocolHandler', url] },
      { argv: ['osascript'], input: `open location "${url}"` },
    ]);
  });

  test('a ticket works once, and not for long', () => {
    let now = 0;
    const tickets = new Tickets(() => now);
    const [first, second] = [tickets.issue(), tickets.issue()];
    now = TICKET_LIFE_MS - 1;
    expect(['', 'guess', first, first].map((each) => tickets.redeem(each))).toEqual([
      false,
      false,
      true,
      false,
    ]);
    now++;
    expect(tickets.redeem(second)).toBe(false);
  });
});

test('an AppImage that has been given --no-sandbox is refused, unless root runs it', () => {
  const appImage = { APPIMAGE: '/home/me/Berth.AppImage' };
  expect(lostItsSandbox(appImage, ['berth-desktop', '--no-sandbox'], 1000)).toBe(true);
  expect(lostItsSandbox(appImage, ['berth-desktop'], 1000)).toBe(false);
  expect(lostItsSandbox(appImage, ['berth-desktop', '--no-sandbox'], 0)).toBe(false);
  expect(lostItsSandbox({}, ['berth-desktop', '--no-sandbox'], 1000)).toBe(false);
});
