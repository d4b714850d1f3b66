export const projects = `
  CREATE TABLE kept (project TEXT PRIMARY KEY, time INTEGER NOT NULL, resources TEXT NOT NULL) STRICT;
`;
