appId: dev.berth.app
productName: Berth
copyright: The Berth authors
directories:
  output: release
  buildResources: resources/icons
icon: resources/icons/icon.png

# Everything else is bundled into dist/. The command line is installed with npm, not with the app.
files:
  - dist/**
  - resources/**
  - "!dist/{cli,main}.js"
  - "!node_modules/better-sqlite3/{deps,src}/**"
  - "!node_modules/node-pty/{deps,src,third_party}/**"
asarUnpack:
  - dist/{guest,page,worker}.cjs
  - resources/**
  - node_modules/better-sqlite3/**
  - node_modules/node-pty/**
# Both native modules use Node-API, so what npm installed fits Electron too.
npmRebuild: false

electronFuses:
  runAsNode: false
  enableNodeOptionsEnvironmentVariable: false
  enableNodeCliInspectArguments: false
  enableCookieEncryption: true
  enableEmbeddedAsarIntegrityValidation: true
  onlyLoadAppFromAsar: true
  grantFileProtocolExtraPrivileges: false
  resetAdHocDarwinSignature: true

# Packages need these two fields, and Berth has no site or mailbox yet.
extraMetadata:
  homepage: https://berth.invalid
linux:
  target: [AppImage, deb, rpm]
  category: Development
  executableName: berth-desktop
  maintainer: The Berth authors <maintainers@berth.invalid>
# The default would switch Chromium's sandbox off.
appImage:
  executableArgs: []
deb:
  recommends: [podman, catatonit, git]
mac:
  target: dmg
  category: public.app-category.developer-tools
win:
  target: nsis
