"""Checks the saved copy of each open file, and the files related to it, so that agents see their findings too."""

import time
from weakref import WeakKeyDictionary

from ctx_ls.base.text import MAX_FILE_BYTES, file_stamp
from ctx_ls.editor.open_documents import OpenDocuments, OpenFile
from ctx_ls.findings.live_context import TYPING_SECONDS
from ctx_ls.project import Project
from ctx_ls.worker.scheduler import Job


class SavedFileChecker:
    def __init__(self, project: Project, documents: OpenDocuments) -> None:
        self._project = project
        self._documents = documents
        self._checked: WeakKeyDictionary[OpenFile, tuple[object, float | None]] = WeakKeyDictionary()
        """The version on disk and the time of the last edit, when each file was last looked at."""
        self.job = Job("check open and related files", self._run, delay=0.05)

    def _run(self) -> None:
        project = self._project
        if not (project.layout.writable and project.findings.publisher.is_on):
            return
        service, tree = project.findings, None
        for path, file in self._documents.files.items():
            conditions = service.inspector.conditions(path)
            version = (service, file_stamp(project.root / path), conditions, project.layout.cache_stamp())
            is_typing = file.edited_at is not None and time.time() - file.edited_at < TYPING_SECONDS
            checked = self._checked.get(file, (None, None))
            if checked == (version, file.edited_at) or (is_typing and checked[0] == version):
                continue
            self._checked[file] = (version, file.edited_at)
            service.disk.check(project.tree.kept([path]))
            self._documents.changed()
            if service.inspector.may_check(path) and len(text := file.text()) <= MAX_FILE_BYTES:
                tree = project.tree.files() if tree is None else tree
                file.related = service.relations.related(path, text, tree)
                service.disk.check(file.related)
                self._documents.changed()
