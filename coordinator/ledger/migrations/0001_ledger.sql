-- +goose Up

-- The truth. It has no index besides its key, because each would slow every commit.
CREATE TABLE events (
    seq      INTEGER PRIMARY KEY,
    at       INTEGER NOT NULL, -- Unix microseconds
    actor    TEXT    NOT NULL,
    operator INTEGER NOT NULL,
    request  TEXT    NOT NULL,
    task     TEXT    NOT NULL,
    kind     TEXT    NOT NULL,
    body     TEXT    NOT NULL, -- JSON
    hash     BLOB    NOT NULL
) STRICT;

-- The projection: the state after the event that project.seq names.
CREATE TABLE project (
    id     INTEGER PRIMARY KEY CHECK (id = 1),
    seq    INTEGER NOT NULL,
    record TEXT    NOT NULL
) STRICT;
INSERT INTO project VALUES (1, 0, '{}');

CREATE TABLE tasks (
    position INTEGER PRIMARY KEY,
    id       TEXT NOT NULL UNIQUE,
    state    TEXT NOT NULL,
    record   TEXT NOT NULL
) STRICT;
CREATE INDEX tasks_by_state ON tasks (state);

CREATE TABLE runners (name TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT;
CREATE TABLE pools   (name TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT;
