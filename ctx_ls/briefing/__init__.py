"""Prepares what agents are told: packs, revival, hand-offs, `context.lock` and the text of hook replies."""
