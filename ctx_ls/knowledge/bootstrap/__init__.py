"""Proposes decisions, constraints and a glossary for `ctx init`. Each proposal cites its evidence."""
