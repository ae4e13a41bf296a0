"""Decision records, read where they lie and as they are."""

from ctx_ls.knowledge.decisions.collection import Citation, Decisions
from ctx_ls.knowledge.decisions.record import Decision

__all__ = ["Citation", "Decision", "Decisions"]
