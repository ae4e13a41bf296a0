"""Scans the project's files for its stack, its modules and the terms by which code is found."""
