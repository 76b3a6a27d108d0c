-- Like dismissals, the findings that were conceded outlive their runs.
CREATE TABLE concessions (
    fingerprint TEXT PRIMARY KEY,
    value       TEXT NOT NULL
) STRICT;
