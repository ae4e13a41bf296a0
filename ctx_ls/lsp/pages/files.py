"""Keeps pages and forms in private files, because LSP can only ask an editor to open a file."""

import re
from pathlib import Path

from ctx_ls.base.text import encode
from ctx_ls.project import Project
from ctx_ls.store.files import PRIVATE, make_cache_folder, replace_file

FOLDER = "pages"


def folder_of(project: Project) -> Path:
    return project.layout.cache() / FOLDER


def write_page(project: Project, name: str, text: str) -> Path:
    folder = folder_of(project)
    make_cache_folder(folder)
    path = folder / f"{re.sub(r'[^A-Za-z0-9-]', '-', name)}.md"
    replace_file(path, encode(text), mode=PRIVATE)
    return path
