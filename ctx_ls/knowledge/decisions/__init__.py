"""Reads decision records, wherever the repository keeps them and however they are written."""

from ctx_ls.knowledge.decisions.collection import Citation, Decisions
from ctx_ls.knowledge.decisions.record import Decision

__all__ = ["Citation", "Decision", "Decisions"]
