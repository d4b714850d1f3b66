import type { TRPCLink } from '@trpc/client';
import { observable } from '@trpc/server/observable';
import type { Api } from '../../src-main/api/router.ts';

/** Gets the API path that was refused, and resolves with whether the user made room. */
type MakeRoom = (path: string) => Promise<boolean>;

let makeRoom: MakeRoom = async () => false;

export function onLimit(handler: MakeRoom): void {
  makeRoom = handler;
}

/** Whatever is refused at the sandbox limit asks the user to make room, and then goes on by itself. */
export const limitLink: TRPCLink<Api> =
  () =>
  ({ op, next }) =>
    observable((observer) => {
      const send = (): { unsubscribe(): void } =>
        next(op).subscribe({
          next: (result) => observer.next(result),
          complete: () => observer.complete(),
          async error(error) {
            if (error.data?.problem.code === 'sandbox-limit' && (await makeRoom(op.path))) sent = send();
            else observer.error(error);
          },
        });
      let sent = send();
      return () => sent.unsubscribe();
    });
