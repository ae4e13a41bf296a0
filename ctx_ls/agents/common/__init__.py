"""Provides the base classes and parsers from which an agent's package is built."""
