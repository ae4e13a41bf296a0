"""The tracked summaries of a project. They derive from shared data alone, never from the clock or from one person."""
