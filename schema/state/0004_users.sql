-- NULL for a run that a timer or a probe started.
ALTER TABLE runs ADD COLUMN started_by TEXT;

-- The console's sessions. Without its cookie, a row neither opens one nor tells anything of a password.
CREATE TABLE sessions (
    -- A hash of the cookie.
    id TEXT PRIMARY KEY,
    user TEXT NOT NULL,
    -- A hash of the user's password and role, keyed by the cookie.
    seal TEXT NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;
