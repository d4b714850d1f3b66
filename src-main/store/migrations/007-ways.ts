export const waysMigration = `
  CREATE TABLE comparisons (
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    kind TEXT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (session_id, kind)
  ) STRICT;
`;
