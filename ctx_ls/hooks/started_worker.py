"""Is the process that a hook starts. It works as `ctxd` does, until its `Lifetime` is over."""

import os
import sys
import threading
import traceback
from functools import partial
from pathlib import Path
from typing import NoReturn

from ctx_ls import __version__
from ctx_ls.base import heap, processes
from ctx_ls.base.errors import Notices
from ctx_ls.base.hook_address import STARTED_WORKER
from ctx_ls.hooks.in_worker import answer_in_worker
from ctx_ls.project import Project
from ctx_ls.worker.daemons import Daemon, log
from ctx_ls.worker.headless import headless_worker
from ctx_ls.worker.lifetime import Lifetime
from ctx_ls.worker.starter import start_mark

_LOOK_SECONDS = 0.5
_FINISH_SECONDS, _CLOSE_SECONDS = 5, 8


def _work(project: Project) -> None:
    daemon, mark = Daemon(project.layout, "started"), start_mark(project.layout)
    # A script may commit, or end its container, as soon as the agent stops. Hooks alone have captured the turn by then.
    lifetime = Lifetime(project, daemon, partial(answer_in_worker, captures_at_stop=True))
    _wait_for_hook()
    if not mark.exists():
        return  # `ctxd stop` came first, or the repository is gone.
    with daemon.running() as stopping, headless_worker(project, lifetime.answer):
        reason = None
        try:
            if mark.exists():
                mark.unlink(missing_ok=True)
                log(f"A hook started a worker of ctx-ls {__version__} in {project.root}.")
                while not (reason := lifetime.reason_to_end()) and not stopping.wait(_LOOK_SECONDS):
                    pass
        finally:
            # Not even a job that hangs may keep this process alive.
            threading.Timer(_CLOSE_SECONDS, _exit).start()
        lifetime.finish_hooks(_FINISH_SECONDS)
        log(f"The worker stopped: {reason or 'it was told to'}.")


def _wait_for_hook() -> None:
    """The hook closes our input when it has answered, or has given up."""
    os.read(0, 1)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)


def _exit() -> NoReturn:
    processes.kill_all()
    os._exit(0)


if __name__ == "__main__":
    sys.argv[0] = STARTED_WORKER
    heap.share_between_threads()
    try:
        _work(Project(Path.cwd(), Notices(log)))
    except Exception:
        traceback.print_exc()
    finally:
        _exit()
