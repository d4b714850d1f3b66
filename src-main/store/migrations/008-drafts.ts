export const drafts = `
  CREATE TABLE drafts (
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    path TEXT NOT NULL,
    version TEXT NOT NULL,
    hash TEXT,
    encoding TEXT NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (session_id, path, version)
  ) STRICT;

  INSERT INTO drafts SELECT session_id, path, '', hash, encoding, text FROM unsaved ORDER BY rowid;
  DROP TABLE unsaved;
  ALTER TABLE drafts RENAME TO unsaved;

  ALTER TABLE discarded ADD COLUMN folder INTEGER NOT NULL DEFAULT 0;
`;
