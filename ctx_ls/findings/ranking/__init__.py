"""Scores findings and sorts them into tiers, by what the user is doing and has dismissed."""
