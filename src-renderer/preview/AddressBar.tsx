import { History } from 'lucide-react';
import { type KeyboardEvent, type Ref, useId, useState } from 'react';
import { Input } from '../ui/form.tsx';

interface AddressBarProps {
  ref: Ref<HTMLInputElement>;
  route: string;
  recent: string[];
  disabled: boolean;
  onGo(typed: string): void;
}

/** Shows the page's route, takes another, and offers the recent ones. */
export function AddressBar({ ref, route, recent, disabled, onGo }: AddressBarProps) {
  const listId = useId();
  const [typed, setTyped] = useState<string | null>(null);
  const [open, setOpen] = useState(false);
  const [marked, setMarked] = useState(-1);
  const offered = open
    ? recent.filter((each) => each.toLowerCase().includes(typed?.toLowerCase() ?? ''))
    : [];

  const close = () => {
    setOpen(false);
    setTyped(null);
    setMarked(-1);
  };
  const go = (to: string) => {
    close();
    onGo(to);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.nativeEvent.isComposing) return;
    if (event.key === 'Enter') return go(offered[marked] ?? typed ?? route);
    if (event.key === 'Escape' && (open || typed !== null)) {
      event.preventDefault();
      return close();
    }
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    setOpen(true);
    setMarked(Math.max(-1, Math.min(offered.length - 1, marked + step)));
  };

  return (
    <div className="address">
      <Input
        ref={ref}
        role="combobox"
        aria-label="Address"
        aria-expanded={offered.length > 0}
        aria-controls={listId}
        aria-activedescendant={offered[marked] ? `${listId}-${marked}` : undefined}
        disabled={disabled}
        value={typed ?? route}
        onChange={(text) => {
          setTyped(text);
          setOpen(true);
          setMarked(-1);
        }}
        onFocus={(event) => event.target.select()}
        onClick={() => setOpen(true)}
        onBlur={close}
        onKeyDown={onKeyDown}
      />
      <div
        id={listId}
        className="menu"
        role="listbox"
        aria-label="Recent routes"
        hidden={offered.length === 0}
      >
        {offered.map((each, index) => (
          // biome-ignore lint/a11y/useKeyWithClickEvents: the field has the focus, and takes the keys for its list
          <div
            key={each}
            id={`${listId}-${index}`}
            ref={index === marked ? (element) => element?.scrollIntoView({ block: 'nearest' }) : undefined}
            className="menu-item"
            role="option"
            tabIndex={-1}
            aria-selected={index === marked}
            data-selected={index === marked}
            onPointerMove={() => setMarked(index)}
            // The field keeps the focus, or the list would close before the click.
            onMouseDown={(event) => event.preventDefault()}
            // Not on the press: the release would land in the page below, while that is being replaced.
            onClick={() => go(each)}
          >
            <History aria-hidden />
            <span className="truncate">{each}</span>
          </div>
        ))}
      </div>
    </div>
  );
}
