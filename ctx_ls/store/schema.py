"""Defines the index's tables. A change to the shape of one needs a new name for the file."""

INDEX_FILE = "index-1.db"
# Large pages split less often, which makes a build a quarter faster.
PAGE_BYTES = 16_384
SCHEMA = """
CREATE TABLE IF NOT EXISTS sources(name TEXT PRIMARY KEY, stamp TEXT, done INTEGER);
CREATE TABLE IF NOT EXISTS records(
    id TEXT PRIMARY KEY, type TEXT, intent TEXT, time REAL, path TEXT, privacy TEXT, body TEXT);
CREATE INDEX IF NOT EXISTS records_by_intent ON records(intent);
CREATE INDEX IF NOT EXISTS records_by_path ON records(path) WHERE path IS NOT NULL;
CREATE INDEX IF NOT EXISTS tombstones ON records(intent) WHERE type = 'tombstone';
CREATE TABLE IF NOT EXISTS places(record TEXT, source TEXT, PRIMARY KEY(record, source)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS places_by_source ON places(source);
CREATE TABLE IF NOT EXISTS intents(
    id TEXT UNIQUE, time REAL, author TEXT, agent TEXT, branch TEXT, category TEXT, request_from TEXT, view TEXT);
CREATE INDEX IF NOT EXISTS intents_by_time ON intents(time);
CREATE INDEX IF NOT EXISTS intents_by_request ON intents(request_from) WHERE request_from IS NOT NULL;
CREATE INDEX IF NOT EXISTS intents_by_session ON intents(json_extract(view, '$.session'));
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(asked, other, tokenize='porter unicode61 remove_diacritics 2');
CREATE TABLE IF NOT EXISTS lines(hash INTEGER, path TEXT, PRIMARY KEY(hash, path)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS waiting(first_row INTEGER, intents TEXT);
CREATE TABLE IF NOT EXISTS generation(one INTEGER PRIMARY KEY, token BLOB);
INSERT OR IGNORE INTO generation VALUES (1, randomblob(8))
"""
