"""The child process for a long import. It prints a JSON line for each notice or step of progress."""

import json
import os
import sys
import threading
from pathlib import Path

from ctx_ls.problems import CtxError, Notices
from ctx_ls.project import Project


def _send(message: object) -> None:
    print(json.dumps(message), flush=True)


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def main() -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(10)
    project = Project(Path.cwd(), Notices(_send))
    try:
        project.intake.capture(project.intake.unread_logs(), lambda done, total: _send([done, total]), live=True)
        project.intake.publish(thorough=True)
    except CtxError as error:
        _send(str(error))


if __name__ == "__main__":
    main()
