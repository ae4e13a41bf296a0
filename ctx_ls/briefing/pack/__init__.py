"""The right code for a task, within a budget of tokens."""
