-- One row for each span of time that a table's history covers.
CREATE TABLE _mirrorpond.history (
    table_schema VARCHAR NOT NULL,
    table_name VARCHAR NOT NULL,
    covered_from TIMESTAMPTZ NOT NULL,
    -- NULL while history is on. A span that was purged whole ends where it begins.
    covered_to TIMESTAMPTZ,
    -- The last time and the last version's number that were given out. The next ones must be higher.
    last_time TIMESTAMPTZ NOT NULL,
    last_version BIGINT NOT NULL
);
