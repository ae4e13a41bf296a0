"""Starts the `ctx-ls` program, the language server that an editor runs."""

import argparse
import importlib
import logging
import sys

from ctx_ls import __version__


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="ctx-ls", description="The ctx-ls language server. An editor starts it and speaks LSP on stdio."
    )
    parser.add_argument("--stdio", action="store_true", help="accepted for editors that pass it; stdio is the default")
    parser.add_argument("--clientProcessId", help=argparse.SUPPRESS)
    parser.add_argument("--version", action="version", version=f"ctx-ls {__version__}")
    parser.parse_args()
    if sys.stdin.isatty():
        print("ctx-ls is waiting for an editor on stdin. To see what it does, run `ctx demo`.", file=sys.stderr)
    logging.basicConfig(level=logging.ERROR, format="ctx-ls: %(name)s: %(message)s")

    # A request switches threads many times, and each switch waits this long while a big check runs.
    sys.setswitchinterval(0.001)

    _import_asyncio_without_tls()
    from ctx_ls.base import heap
    from ctx_ls.lsp.server import serve

    heap.share_between_threads()
    serve()


def _import_asyncio_without_tls() -> None:
    """The server speaks on stdio, and asyncio takes 3 MB less where it finds no `ssl`. Others can still import that."""
    if "ssl" not in sys.modules:
        sys.modules["ssl"] = None  # type: ignore[assignment]
        importlib.import_module("asyncio")
        del sys.modules["ssl"]


if __name__ == "__main__":
    main()
