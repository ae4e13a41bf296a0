"""Builds a cold index in a process of its own, so that no hook or hover waits for it or shares the GIL with it."""

import gc
import sys
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from ctx_ls.base import processes
from ctx_ls.base.errors import Notices
from ctx_ls.base.hook_faults import note_fault
from ctx_ls.project import Project
from ctx_ls.store.files import locked, try_lock
from ctx_ls.worker.daemons import Daemon, is_held
from ctx_ls.worker.starter import lasting_environment

_LOCK = "index"
_FOR_HOOKS = "--for-hooks"
_LONGEST_SECONDS = 3600


def start_indexing(project: Project) -> None:
    """Starts a builder that outlives the hook, unless one is at work. It holds none of the agent's pipes."""
    if _needs_builder(project):
        Daemon(project.layout, "started").spawn(
            processes.module_command(__name__, _FOR_HOOKS), env=lasting_environment()
        )


def _needs_builder(project: Project) -> bool:
    return project.layout.writable and not is_held(project.layout.lock_file(_LOCK))


def index_in_child(project: Project) -> None:
    """Waits for a builder that ends with this process, or for the one that is at work already."""
    if _needs_builder(project):
        built = processes.run(processes.module_command(__name__), project.root, timeout=_LONGEST_SECONDS)
        for message in built.stdout.decode().splitlines():
            project.notice(message)
    # If the builder failed, this goes on from its last step, and reports the cause.
    with locked(project.layout.lock_file(_LOCK), _LONGEST_SECONDS) if project.layout.writable else nullcontext():
        project.index.refresh()


def _build(project: Project, *, for_hooks: bool) -> None:
    if not (project.layout.writable and (lock := try_lock(project.layout.lock_file(_LOCK)))):
        return
    try:
        project.index.refresh()
    finally:
        lock.release()
    # Hooks capture nothing meanwhile, and the conversation may have had its last one.
    if for_hooks and project.layout.consent_file.exists() and not is_held(project.layout.lock_file("worker")):
        project.catch_up.run()
        project.publisher.publish(thorough=False)


def _tell_parent(message: str) -> None:
    sys.stdout.buffer.write(f"{message}\n".encode(errors="replace"))


def main() -> None:
    gc.set_threshold(100_000)
    root, for_hooks = Path.cwd(), _FOR_HOOKS in sys.argv
    project = Project(root, Notices(partial(note_fault, root) if for_hooks else _tell_parent))
    try:
        _build(project, for_hooks=for_hooks)
    except Exception as error:
        if for_hooks:
            note_fault(root, error)
        sys.exit(1)
    finally:
        project.close()


if __name__ == "__main__":
    main()
