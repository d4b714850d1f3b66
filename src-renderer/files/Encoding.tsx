import { useQuery } from '@tanstack/react-query';
import { Languages } from 'lucide-react';
import { useState } from 'react';
import { trpc } from '../api/client.ts';
import { useCommands } from '../commands/registry.ts';
import { Button } from '../ui/Button.tsx';
import { Dialog, openDialog } from '../ui/Dialog.tsx';
import { Field, Segmented, Select } from '../ui/form.tsx';
import { type Buffer, isDirty } from './buffers.ts';
import { buffers } from './windowBuffers.ts';

interface Props {
  buffer: Buffer;
  encoding: string;
}

function EncodingDialog({ buffer, encoding, names }: Props & { names: Record<string, string> }) {
  const { id, path } = buffer;
  const dirty = isDirty(buffer);
  const [chosen, setChosen] = useState(encoding);
  const [how, setHow] = useState<'reopen' | 'convert'>(dirty ? 'convert' : 'reopen');
  const run = async () =>
    void (await (how === 'reopen'
      ? buffers.reopen(id, path, chosen)
      : buffers.save(id, path, { convertTo: chosen })));
  return (
    <Dialog
      title="Change the encoding"
      action={{ label: how === 'reopen' ? 'Reopen' : 'Convert and save', run }}
    >
      <Field label="Encoding">
        <Select
          label="Encoding"
          value={chosen}
          onChange={setChosen}
          choices={Object.entries(names).map(([value, label]) => ({ value, label }))}
        />
      </Field>
      <div className="field">
        <Segmented<typeof how>
          label="What to do"
          value={how}
          onChange={setHow}
          choices={[
            { value: 'reopen', label: 'Read as this', disabled: dirty },
            { value: 'convert', label: 'Convert to this' },
          ]}
        />
        <p className="field-hint">
          {how === 'reopen'
            ? 'For a file whose letters look wrong. Its bytes stay as they are.'
            : 'The text stays as you see it, and the file is saved anew.'}
        </p>
      </div>
    </Dialog>
  );
}

export function EncodingButton({ buffer, encoding, bom, active }: Props & { bom: boolean; active: boolean }) {
  const { data: names = {} } = useQuery(trpc.files.encodings.queryOptions({ id: buffer.id }));
  const run = () => openDialog(<EncodingDialog buffer={buffer} encoding={encoding} names={names} />);
  useCommands(
    active
      ? [{ id: 'file.encoding', title: 'Change the encoding…', group: 'Files', icon: Languages, run }]
      : [],
  );
  return (
    <Button small variant="ghost" title="Change the encoding" onClick={run}>
      {names[encoding] ?? encoding}
      {bom && ' with BOM'}
    </Button>
  );
}
