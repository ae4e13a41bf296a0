"""Small helpers that every other package may use: text, time, errors and child processes."""
