-- Who this warehouse is to a lake. `secret` never leaves this file. `restored_at` is in microseconds since 1970.
CREATE TABLE publisher (
    secret TEXT NOT NULL,
    restored_at INTEGER
) STRICT;
INSERT INTO publisher VALUES (lower(hex(randomblob(16))), NULL);

-- The times of the claims that it has made to a site's name, from the last one that it saw in the lake.
CREATE TABLE claims (
    address TEXT NOT NULL,
    site TEXT NOT NULL,
    claimed_at INTEGER NOT NULL
) STRICT;
