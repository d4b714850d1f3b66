export const agent = `
  CREATE TABLE chats (
    session_id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    record TEXT NOT NULL
  ) STRICT;

  CREATE TABLE chat_rows (
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    seq INTEGER NOT NULL,
    kind TEXT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (session_id, seq)
  ) STRICT;

  CREATE INDEX chat_rows_by_kind ON chat_rows (session_id, kind, seq);

  CREATE TABLE snapshots (
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    root TEXT NOT NULL,
    tree TEXT NOT NULL,
    PRIMARY KEY (session_id, root, tree)
  ) STRICT;
`;
