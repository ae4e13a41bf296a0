"""Keeps records in `.context/` and in the clone's private folder. SQLite only indexes those files."""
