"""Makes a command's standard streams behave alike on every system."""

import errno
import io
import os
import sys
from typing import Any


def prepare_streams() -> None:
    """A pipe or a file gets UTF-8 and LF, as from git, whatever the locale. PYTHONIOENCODING overrides the encoding."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # The shell closed it.
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    for name in ("stdout", "stderr"):
        if not isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            continue
        if stream.isatty():
            stream.reconfigure(errors="replace")
            continue
        encoding = stream.encoding if os.environ.get("PYTHONIOENCODING") else "utf-8"
        if sys.platform == "win32":
            output = io.BufferedWriter(_WindowsOutput(stream.fileno(), "w", closefd=False))
            is_prompt = stream.line_buffering or stream.write_through
            setattr(sys, name, io.TextIOWrapper(output, encoding, "replace", "\n", line_buffering=is_prompt))
        else:
            stream.reconfigure(encoding=encoding, errors="replace")


class _WindowsOutput(io.FileIO):
    """Windows reports a write to a closed pipe as an invalid argument."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno == errno.EINVAL:
                raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from error
            raise
