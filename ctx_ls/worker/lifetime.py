"""Decides which hooks a started worker answers, and when it ends. Nobody asked for it, so it never lingers."""

import os
import threading
import time

import ctx_ls
from ctx_ls.agents.common.places import PLACE_VARIABLES
from ctx_ls.base.clock import parse_age
from ctx_ls.base.errors import CtxError
from ctx_ls.base.hook_address import INSTALLATION, NOT_MINE, is_like_ours, split_environment
from ctx_ls.base.text import file_stamp
from ctx_ls.project import Project
from ctx_ls.worker.daemons import Daemon, is_held
from ctx_ls.worker.hook_socket import AnswerHook
from ctx_ls.worker.starter import is_wanted

# These differ between terminals, and mostly to no effect, so two agents at once may share one worker.
_FOR_TOOLS = ("PATH", "VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH", "NODE_PATH", "TMPDIR", "ANTHROPIC_API_KEY")
_PATIENCE = 1 / 20
"""The share of the idle time after which an agent with another environment may replace the one that started this."""


class Lifetime:
    def __init__(self, project: Project, daemon: Daemon, answer: AnswerHook) -> None:
        self._project, self._daemon, self._answer = project, daemon, answer
        self._code = file_stamp(ctx_ls.__file__)
        self._folder = os.stat(project.root)
        self._last_hook = self._last_own_hook = time.monotonic()
        self._changed = threading.Condition()
        self._under_way = 0
        self._is_replaced = self._is_ending = False

    def answer(self, project: Project, request: bytes) -> bytes:
        """A hook that is turned away does the work itself, which includes reading its own agent's logs."""
        theirs, request = split_environment(request)
        with self._changed:
            if self._is_ending or self._is_upgraded() or not self._suits(theirs):
                return NOT_MINE
            self._under_way += 1
            self._last_hook = time.monotonic()
        try:
            return self._answer(project, request)
        finally:
            with self._changed:
                self._under_way -= 1
                self._changed.notify_all()

    def _suits(self, theirs: dict[str, str]) -> bool:
        has_same_places = is_like_ours(theirs, INSTALLATION, *PLACE_VARIABLES)
        if has_same_places and is_like_ours(theirs, *_FOR_TOOLS):
            self._last_own_hook = time.monotonic()
        elif time.monotonic() - self._last_own_hook > _PATIENCE * self._idle_seconds():
            self._is_replaced = True
        return has_same_places

    def _idle_seconds(self) -> float:
        return parse_age(self._project.preferences.current().hooks.worker_idle)

    def _is_upgraded(self) -> bool:
        return file_stamp(ctx_ls.__file__) != self._code

    def _is_gone(self) -> bool:
        try:
            return not os.path.samestat(os.stat(self._project.root), self._folder)
        except OSError:
            return True

    def reason_to_end(self) -> str | None:
        if self._is_gone():
            return "its repository is gone"
        if self._is_upgraded():
            return "ctx-ls was upgraded or removed"
        if not self._daemon.pid_file.exists():
            return "it was told to"
        if not is_wanted(self._project):
            return "it is turned off"
        try:
            if is_held(self._project.layout.lock_file("standby")):
                return "another process takes over"
        except CtxError:
            return "its store is gone or read-only"
        if self._is_replaced:
            return "hooks now have another environment"
        return "it was idle" if time.monotonic() - self._last_hook > self._idle_seconds() else None

    def finish_hooks(self, seconds: float) -> None:
        """Turns new hooks away, and waits for those under way."""
        with self._changed:
            self._is_ending = True
            self._changed.wait_for(lambda: not self._under_way, seconds)
