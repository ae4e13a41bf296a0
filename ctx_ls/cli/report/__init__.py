"""`ctx report`: one HTML page on which to browse why the code is as it is."""

from ctx_ls.cli.report.command import report

__all__ = ["report"]
