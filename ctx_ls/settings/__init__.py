"""Defines and loads the team's settings and each person's own.

A bad value is reported and replaced by its default; the other values still count.
"""
