"""Ties intents to the commits that carry them."""
