"""Reads the workflow's event and inputs, and writes commands and outputs for its runner."""

import json
import os
from pathlib import Path
from typing import Any

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import printable

REPORT = Path(os.environ["RUNNER_TEMP"], "ctx-ls-report.md")
FAILURE = Path(os.environ["RUNNER_TEMP"], "ctx-ls-failure.txt")
"""Says why there is nothing to compare with. The later steps still run, so that an old comment does not stand."""


def event() -> Any:
    return json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())


def is_on(name: str) -> bool:
    if (value := os.environ[name].lower()) not in ("true", "false"):
        raise CtxError(f"The input {name.lower()} is {value!r}; make it true or false.")
    return value == "true"


def annotate(kind: str, message: str) -> None:
    """All text is printed this way, since a line of its own could be taken for a command."""
    escaped = printable(message).replace("%", "%25").replace("\n", "%0A")
    print(f"::{kind} title=ctx-ls::{escaped}", flush=True)


def append(variable: str, text: str) -> None:
    with open(os.environ[variable], "a", encoding="utf-8") as file:
        file.write(f"{text}\n")
