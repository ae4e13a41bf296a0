"""What the requests that read a buffer are answered from."""

from typing import NamedTuple

from ctx_ls.base.text import require_text
from ctx_ls.lsp.document import Document
from ctx_ls.project import Project
from ctx_ls.queries.file_history import FileHistory
from ctx_ls.queries.outline import Outline


class BufferView(NamedTuple):
    """One version of a buffer, with the queries' answers about it. Any thread may read it."""

    project: Project
    document: Document
    history: FileHistory
    outline: Outline


def view_of(project: Project, path: str, document: Document) -> BufferView:
    history = project.lines.in_buffer(path, require_text(path, document.text))
    return BufferView(project, document, history, Outline(history, project.decisions))
