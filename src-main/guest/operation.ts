import type {
  OperationInput,
  OperationMessage,
  OperationName,
  OperationResult,
} from '../protocol/operations.ts';

/** What an operation in the guest has beside its input. What it returns is the result. */
export interface Io<Message = never> {
  /** The bytes that the host sends after the input. */
  body: AsyncIterable<Buffer>;
  /** Sends bytes to the host. Resolves when there is room for more. */
  write(data: Uint8Array, channel?: number): Promise<void>;
  /** Sends a JSON message ahead of the result. */
  emit(message: Message): Promise<void>;
  /** Aborts when the host gives up on the operation. */
  signal: AbortSignal;
}

/** An operation that has no result returns nothing. */
type Returned<Result> = [Result] extends [null] ? unknown : Result;

/** What a guest has to implement. */
export type Handlers = {
  [Name in OperationName]: (
    input: OperationInput<Name>,
    io: Io<OperationMessage<Name>>,
  ) => Promise<Returned<OperationResult<Name>>>;
};
