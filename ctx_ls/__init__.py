__version__ = "0.1.0"
__all__ = ["ContextStore", "CtxError"]


def __getattr__(name: str) -> object:
    """Imported on first use: every program of ours starts here."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import importlib

    return getattr(importlib.import_module("ctx_ls.api"), name)
