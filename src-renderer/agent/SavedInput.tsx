import { useMutation } from '@tanstack/react-query';
import { type ComponentProps, type ReactNode, useEffect, useRef, useState } from 'react';
import { problemOf } from '../api/problem.ts';
import { Field, Input } from '../ui/form.tsx';

interface Props extends Omit<ComponentProps<typeof Input>, 'onChange'> {
  label: string;
  hint?: ReactNode;
  save(text: string): Promise<unknown>;
}

/** A field that saves when it is left, on Enter, or when its dialog closes. */
export function SavedInput({ label, hint, value, save, ...rest }: Props) {
  const [typed, setTyped] = useState<string | null>(null);
  const saving = useMutation({
    mutationFn: save,
    onSuccess: (_result, text) => setTyped((now) => (now === text ? null : now)),
  });
  const commit = useRef(() => {});
  commit.current = () =>
    typed !== null && !(saving.isPending && saving.variables === typed) && saving.mutate(typed);
  useEffect(() => () => commit.current(), []);
  return (
    <Field label={label} hint={hint} error={saving.error ? problemOf(saving.error).message : undefined}>
      <Input
        {...rest}
        value={typed ?? value}
        onChange={setTyped}
        onBlur={() => commit.current()}
        onKeyDown={(event) => {
          if (event.key !== 'Enter') return;
          event.preventDefault();
          commit.current();
        }}
      />
    </Field>
  );
}
