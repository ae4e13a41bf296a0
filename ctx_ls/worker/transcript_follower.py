"""Reads a repository's transcripts in a child process when they change. This needs no store and no consent."""

from contextlib import nullcontext

from ctx_ls.base.progress import ShowProgress, no_progress
from ctx_ls.history.transcripts.backlog import has_unread_transcripts, present_stamp
from ctx_ls.project import Project
from ctx_ls.worker.bulk_import import as_child, child_import, send_progress
from ctx_ls.worker.scheduler import Job

# SpecStory saves a conversation again after each message.
_SETTLING_SECONDS = 1


class TranscriptFollower:
    def __init__(self, project: Project, show_progress: ShowProgress) -> None:
        self._project = project
        self._show_progress = show_progress
        self._tried: object = None
        self.job = Job("read transcripts", self._run, delay=_SETTLING_SECONDS, signs=project.index.transcripts.signs)

    def _run(self) -> None:
        project, cache = self._project, self._project.index.transcripts
        # A reading that failed is not tried again until something changes.
        state = (present_stamp(project.layout, project.git, cache), cache.records.is_dir())
        if state != self._tried and has_unread_transcripts(project.layout, project.git, cache):
            self._tried = state
            show = no_progress if cache.records.is_dir() else self._show_progress
            with (
                show("Reading the repository's transcripts") as report,
                child_import(project, module=__name__) as finish,
            ):
                finish(report)
            project.index.refresh(thorough=True)


if __name__ == "__main__":
    with as_child() as project:
        project.transcripts.run(lambda title: nullcontext(send_progress))
