"""The `.context/` store and its private half: files are the record, SQLite is an index."""
