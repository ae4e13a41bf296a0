"""Reads a tool's section of a TOML or INI file."""

import configparser
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ctx_ls.findings.checkers.base import BaseChecker


def section(tool: BaseChecker, folder: str, sections: Mapping[str, str]) -> dict[str, Any]:
    """Reads the first of these files that has its section. The tool itself reports a broken file."""
    for name, title in sections.items():
        with suppress(ValueError, LookupError, TypeError, RecursionError, configparser.Error):
            text = tool.text(f"{folder}/{name}")
            if name.endswith(".toml"):
                table = tomllib.loads(text)
                for key in title.split("."):
                    table = table[key]
                return dict(table)
            parser = configparser.RawConfigParser(strict=False)
            parser.read_string(text)
            return dict(parser[title])
    return {}


def listed(value: object) -> list[str]:
    """TOML may give a list where INI gives a string."""
    return [str(each).strip() for each in (value if isinstance(value, list) else [value]) if each]
