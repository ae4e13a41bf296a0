"""Exports the public Python interface of ctx-ls."""

__version__ = "0.1.0"
__all__ = [
    "ContextEntry",
    "ContextRevivalHook",
    "ContextStore",
    "CtxError",
    "get_context_revival_hook",
    "get_context_revival_injection",
    "retrieve_relevant_context",
    "store_conversation_context",
]


def __getattr__(name: str) -> object:
    """Imports the public interface on first use, because every command pays for this module's imports."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import importlib

    return getattr(importlib.import_module(f"ctx_ls.api.{'store' if name == 'ContextStore' else 'revival'}"), name)
