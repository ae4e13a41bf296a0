"""Scores findings and sorts them into tiers, by what the person is doing and has dismissed."""
