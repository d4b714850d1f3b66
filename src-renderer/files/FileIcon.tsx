import { Braces, File, FileCode, FileImage, FileTerminal, FileText, type LucideIcon } from 'lucide-react';
import { extensionOf } from './paths.ts';

const KINDS: [LucideIcon, string][] = [
  [
    FileCode,
    'js jsx mjs cjs ts tsx mts cts py go rs rb java kt c h cpp cs php swift html vue svelte css scss sql',
  ],
  [Braces, 'json jsonc yaml yml toml lock'],
  [FileText, 'md mdx txt log csv'],
  [FileImage, 'png jpg jpeg gif webp avif bmp ico svg'],
  [FileTerminal, 'sh bash zsh ps1'],
];
const ICONS = new Map(
  KINDS.flatMap(([icon, extensions]) => extensions.split(' ').map((each) => [each, icon])),
);

export function FileIcon({ path }: { path: string }) {
  const Icon = ICONS.get(extensionOf(path)) ?? File;
  return <Icon aria-hidden />;
}
