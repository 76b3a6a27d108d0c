CREATE TABLE runs (
    id       TEXT PRIMARY KEY,
    -- Runs with one identity ask the same questions. There are several only after `--fresh`.
    identity TEXT NOT NULL,
    -- Rises with every use, whatever the clock does.
    recency  INTEGER NOT NULL,
    used_at  TEXT NOT NULL,
    command  TEXT NOT NULL,
    -- JSON: all that is needed to run it again.
    plan     TEXT NOT NULL,
    -- JSON, before dismissals. Null until the run has finished once.
    report   TEXT
) STRICT;
CREATE INDEX runs_by_identity ON runs (identity, recency);

CREATE TABLE effects (
    run   TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    -- The role, the step and a hash of the request, which covers its round and attempt.
    key   TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (run, key)
) STRICT;

CREATE TABLE pending (
    run  TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    id   TEXT NOT NULL,
    role TEXT NOT NULL,
    step TEXT NOT NULL,
    path TEXT NOT NULL,
    PRIMARY KEY (run, id)
) STRICT;

CREATE TABLE finding_numbers (
    run    TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    key    TEXT NOT NULL,
    number INTEGER NOT NULL,
    PRIMARY KEY (run, key),
    UNIQUE (run, number)
) STRICT;

-- Dismissals belong to no run, so pruning cannot reach them.
CREATE TABLE dismissals (
    fingerprint TEXT PRIMARY KEY,
    value       TEXT NOT NULL
) STRICT;
