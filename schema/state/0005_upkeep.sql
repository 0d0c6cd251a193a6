-- How each check last ended. `sql_hash` is of the SQL that was run, and `result` is JSON.
CREATE TABLE checks (
    name TEXT PRIMARY KEY,
    sql_hash TEXT NOT NULL,
    result TEXT NOT NULL
) STRICT;

-- The backups that schedules have written, oldest first. No other file is ever removed.
CREATE TABLE backups (
    schedule TEXT NOT NULL,
    folder TEXT NOT NULL,
    file TEXT NOT NULL,
    UNIQUE (folder, file)
) STRICT;
