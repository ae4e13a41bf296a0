"""Runs the checkers, decides which findings are new, and stores the results."""
