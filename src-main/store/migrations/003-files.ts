export const files = `
  CREATE TABLE unsaved (
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    path TEXT NOT NULL,
    hash TEXT,
    encoding TEXT NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (session_id, path)
  ) STRICT;

  CREATE TABLE landings (
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    branch TEXT NOT NULL,
    commit_id TEXT NOT NULL,
    PRIMARY KEY (session_id, branch, commit_id)
  ) STRICT;

  CREATE TABLE discards (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE
  ) STRICT;

  CREATE TABLE discarded (
    discard_id INTEGER NOT NULL REFERENCES discards ON DELETE CASCADE,
    path TEXT NOT NULL,
    stamp_after TEXT,
    link INTEGER NOT NULL,
    mode INTEGER NOT NULL,
    bytes BLOB,
    PRIMARY KEY (discard_id, path)
  ) STRICT;
`;
