import { useQuery } from '@tanstack/react-query';
import { ChevronDown, ChevronRight, File } from 'lucide-react';
import { useState } from 'react';
import { trpc } from '../api/client.ts';

interface Props {
  id: string;
  path: string;
  onOpen(path: string): void;
}

export function Tree({ id, path, onOpen }: Props) {
  const { data: entries = [] } = useQuery({ ...trpc.files.list.queryOptions({ id, path }), staleTime: 0 });
  const [open, setOpen] = useState<string[]>([]);
  return entries.map(({ name, folder }) => {
    const expanded = open.includes(name);
    const Icon = folder ? (expanded ? ChevronDown : ChevronRight) : File;
    const toggle = () => setOpen(expanded ? open.filter((each) => each !== name) : [...open, name]);
    return (
      <div key={name}>
        <button
          type="button"
          role="treeitem"
          className="sidebar-item"
          onClick={folder ? toggle : () => onOpen(path + name)}
        >
          <Icon aria-hidden />
          <span className="truncate">{name}</span>
        </button>
        {expanded && (
          <div style={{ paddingLeft: 12 }}>
            <Tree id={id} path={`${path}${name}/`} onOpen={onOpen} />
          </div>
        )}
      </div>
    );
  });
}
