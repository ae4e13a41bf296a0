"""Reads the transcripts that other tools keep in a repository, which needs no consent and publishes nothing."""
