"""Recalls the earlier conversations that are relevant to a prompt."""
