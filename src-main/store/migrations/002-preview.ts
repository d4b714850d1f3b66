export const preview = `
  ALTER TABLE ports ADD COLUMN as_localhost INTEGER NOT NULL DEFAULT 0;

  CREATE TABLE allowed_hosts (project TEXT NOT NULL, host TEXT NOT NULL, PRIMARY KEY (project, host)) STRICT;
`;
