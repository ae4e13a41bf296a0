"""Renders the report as one HTML file, whose security policy forbids any request and any other script."""

import base64
import hashlib
import html
import json
import re
from importlib.resources import files
from string import Template

from ctx_ls.base.text import encode
from ctx_ls.report.contents import Contents

# Each script comes after those that it imports.
_MODULES = ("dom", "data", "search", "cards", "tree", "panel", "source", "views", "main")
_FORBIDDEN = "default-src 'none'; base-uri 'none'; form-action 'none'"
_IMPORT = re.compile(r"^import [^;]*;\n", re.M)


def render(contents: Contents) -> bytes:
    style = _asset("style.css")
    script = "".join(_IMPORT.sub("", _asset(f"{name}.js")) for name in _MODULES)
    head, _, foot = _asset("page.html").partition("\n$scripts")
    head = Template(head).substitute(
        name=html.escape(contents.about["name"]),
        policy=f"{_FORBIDDEN}; style-src {_hash(style)}; script-src {_hash(script)}",
        style=f"<style>{style}</style>",
    )
    index = {name: value for name, value in vars(contents).items() if name != "sources"}
    blocks = [_data("index", index), *(_data(f"source-{number}", each) for number, each in enumerate(contents.sources))]
    # Joined as text, one emoji would make Python hold the whole page in four bytes a character.
    return b"\n".join(map(encode, [head, *blocks, f'<script type="module">{script}</script>{foot}']))


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text("utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _data(id: str, value: object) -> str:
    # Without `<`, no text can end the element or open a comment in it.
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    return f'<script type="application/json" id="{id}">{text}</script>'
