import { useQuery } from '@tanstack/react-query';
import { api, trpc } from '../api/client.ts';
import { Button } from '../ui/Button.tsx';
import { confirm } from '../ui/Dialog.tsx';
import { Notice } from '../ui/states.tsx';
import { attempt } from '../ui/toasts.tsx';
import type { Buffer } from './buffers.ts';
import { buffers, unsavedTexts } from './windowBuffers.ts';

/** Offers unsaved text of this file that was typed in another window, which may be closed by now. */
export function OtherUnsaved({ buffer: { id, path } }: { buffer: Buffer }) {
  const { data: versions = [] } = useQuery(trpc.files.unsavedVersions.queryOptions({ id }));
  const others = versions.filter(
    (each) => each.path === path && !unsavedTexts.isOwnVersion(id, path, each.version),
  );
  const [other] = others;
  if (!other) return null;
  const { version } = other;
  async function drop() {
    const agreed = await confirm({
      title: 'Drop the other unsaved text?',
      description: 'It is lost, unless the window that it was typed in still shows it.',
      label: 'Drop it',
      danger: true,
    });
    if (agreed)
      await api.files.keepUnsaved.mutate({
        id,
        path,
        unsaved: null,
        versions: { version, replaces: [version] },
      });
  }
  const actions = (
    <>
      <Button small onClick={() => attempt(() => buffers.switchTo(id, path, version))}>
        Switch to it
      </Button>
      <Button small onClick={() => attempt(drop)}>
        Drop it…
      </Button>
    </>
  );
  return (
    <Notice flush tone="warning" actions={actions}>
      This file has other unsaved text, from another window. Both are kept.
    </Notice>
  );
}
