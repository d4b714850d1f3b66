import type Sqlite from 'better-sqlite3';

interface Statement<Parameters extends unknown[], Row> {
  run(...parameters: Parameters): Sqlite.RunResult;
  /** For reading only. */
  get(...parameters: Parameters): Row | undefined;
  all(...parameters: Parameters): Row[];
  /** Rows become their first column. */
  pluck(): Statement<Parameters, Row>;
}

interface Hooks {
  onRollback: (() => void)[];
  afterCommit: (() => void)[];
}

/**
 * A database that repeats each write on a copy of itself, so that damage to one file loses nothing. Both begin
 * with the same bytes, and no statement reads the time or chance, so they stay alike down to their row ids.
 */
export class MirroredDatabase {
  /** One for each open transaction, the innermost last. */
  readonly #open: Hooks[] = [];

  constructor(
    private readonly main: Sqlite.Database,
    private copy: Sqlite.Database | null,
    /** The copy has missed a write, and must not be used again. */
    private readonly dropCopy: (error: unknown) => void,
  ) {}

  #repeat(write: (copy: Sqlite.Database) => unknown): void {
    try {
      if (this.copy) write(this.copy);
    } catch (error) {
      this.copy?.close();
      this.copy = null;
      this.dropCopy(error);
    }
  }

  prepare<Parameters extends unknown[] = unknown[], Row = unknown>(sql: string): Statement<Parameters, Row> {
    const statement = this.main.prepare<unknown[], Row>(sql);
    let repeated: Sqlite.Statement | undefined;
    const done = <Result>(result: Result, parameters: Parameters) => {
      if (!statement.readonly) this.#repeat((copy) => (repeated ??= copy.prepare(sql)).run(...parameters));
      return result;
    };
    const twin: Statement<Parameters, Row> = {
      run: (...parameters) => done(statement.run(...parameters), parameters),
      get: (...parameters) => statement.get(...parameters),
      all: (...parameters) => done(statement.all(...parameters), parameters),
      pluck: () => statement.pluck() && twin,
    };
    return twin;
  }

  /** All that `change` writes happens, or none of it does. */
  transaction<Result>(change: () => Result): Result {
    const hooks: Hooks = { onRollback: [], afterCommit: [] };
    let result: Result;
    this.#open.push(hooks);
    this.#repeat((copy) => copy.exec('SAVEPOINT change'));
    try {
      result = this.main.transaction(change)();
    } catch (error) {
      this.#repeat((copy) => copy.exec('ROLLBACK TO change'));
      for (const undo of hooks.onRollback.reverse()) undo();
      throw error;
    } finally {
      this.#open.pop();
      this.#repeat((copy) => copy.exec('RELEASE change'));
    }
    // An outer transaction can still take this one back.
    for (const undo of hooks.onRollback) this.onRollback(undo);
    for (const effect of hooks.afterCommit) this.afterCommit(effect);
    return result;
  }

  /** For a cache that follows a write: `undo` runs if the write is rolled back, latest first. */
  onRollback(undo: () => void): void {
    this.#open.at(-1)?.onRollback.push(undo);
  }

  /** For telling others of a write: `effect` runs once the write is final, which outside a transaction is now. */
  afterCommit(effect: () => void): void {
    const hooks = this.#open.at(-1);
    if (hooks) hooks.afterCommit.push(effect);
    else effect();
  }

  close(): void {
    this.copy?.close();
    this.main.close();
  }
}
