export const initial = `
  CREATE TABLE sessions (id TEXT PRIMARY KEY, slug TEXT NOT NULL UNIQUE, record TEXT NOT NULL) STRICT;

  CREATE TABLE projects (path TEXT PRIMARY KEY, proposed TEXT NOT NULL, approved TEXT NOT NULL) STRICT;

  CREATE TABLE seals (key TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT;

  CREATE TABLE claims (
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    PRIMARY KEY (session_id, kind, name)
  ) STRICT;

  CREATE TABLE ports (
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    port INTEGER NOT NULL,
    host_port INTEGER NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    by_user INTEGER NOT NULL,
    PRIMARY KEY (session_id, port)
  ) STRICT;

  CREATE TABLE preferences (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
`;
