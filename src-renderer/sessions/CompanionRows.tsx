import { Plus, X } from 'lucide-react';
import { Button, IconButton } from '../ui/Button.tsx';
import { Input, TextArea } from '../ui/form.tsx';
import type { CompanionDraft } from './settingsDraft.ts';

/** The options that only a project's files can set. They are approved too, so they are shown. */
function details({ given }: CompanionDraft): string[] {
  const { forward = {}, entrypoint, command, data = [] } = given ?? {};
  return [
    ...(entrypoint ? [`Entrypoint ${JSON.stringify(entrypoint)}`] : []),
    ...(command ? [`Command ${JSON.stringify(command)}`] : []),
    ...Object.entries(forward).map(([from, to]) => `Port ${from} leads to ${to}`),
    ...data.map((folder) => `Keeps ${folder}`),
  ];
}

export function CompanionRows({
  rows,
  onChange,
}: {
  rows: CompanionDraft[];
  onChange(rows: CompanionDraft[]): void;
}) {
  const add = () =>
    onChange([
      ...rows,
      { key: Math.max(-1, ...rows.map((row) => row.key)) + 1, name: '', image: '', port: '', env: '' },
    ]);
  return (
    <>
      {rows.map((row) => {
        const set = (change: Partial<CompanionDraft>) =>
          onChange(rows.map((each) => (each === row ? { ...row, ...change } : each)));
        return (
          <div key={row.key} className="companion-row">
            <Input
              aria-label="Companion name"
              placeholder="Name"
              value={row.name}
              onChange={(name) => set({ name })}
            />
            <TextArea
              mono
              aria-label="Companion image"
              placeholder="Image, such as postgres:17"
              value={row.image}
              onChange={(image) => set({ image })}
            />
            <Input
              mono
              aria-label="Companion port"
              placeholder="Port"
              inputMode="numeric"
              value={row.port}
              onChange={(port) => set({ port })}
            />
            <IconButton
              icon={X}
              label="Remove companion"
              onClick={() => onChange(rows.filter((each) => each !== row))}
            />
            <TextArea
              mono
              className="row-more"
              aria-label="Companion environment"
              placeholder="NAME=value, one a line"
              value={row.env}
              onChange={(env) => set({ env })}
            />
            {details(row).length > 0 && <p className="field-hint row-more">{details(row).join(' · ')}</p>}
          </div>
        );
      })}
      <div>
        <Button variant="ghost" small icon={Plus} onClick={add}>
          Add a companion
        </Button>
      </div>
    </>
  );
}
