"""Runs inside a real command, and makes a fault strike at its Nth change to the disk."""

import os
import resource
import signal
import sqlite3
import sys
from itertools import count

STRUCK = "the fault struck"


def arm(fault, step):
    steps, connect, fsync = count(1), sqlite3.connect, os.fsync

    def reach(unsynced=None):
        if next(steps) != step:
            return
        print(STRUCK, file=sys.stderr)
        if unsynced is not None:
            os.ftruncate(unsynced, max(0, os.fstat(unsynced).st_size - 20))  # as if it had died while writing
        if fault == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        # From now on the kernel refuses every write to a file, SQLite's included.
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
        if unsynced is not None:
            raise OSError(28, "No space left on device")

    def on_event(event, arguments):
        is_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        name = str(arguments[0]) if is_write or event in ("os.rename", "os.remove") else ""
        # Only changes count: not locks, pipes, or attempts that will fail anyway.
        if name.startswith("/") and not name.endswith(".lock"):
            is_exclusive = is_write and arguments[2] & os.O_EXCL
            if os.path.exists(name) != bool(is_exclusive) or (is_write and not is_exclusive):
                reach()

    def traced_connect(*arguments, **options):
        db = connect(*arguments, **options)
        db.set_trace_callback(lambda sql: sql.startswith(("COMMIT", "VACUUM", "PRAGMA wal_check")) and reach())
        return db

    def traced_fsync(descriptor):
        if os.path.isfile(descriptor):
            reach(descriptor)
        fsync(descriptor)

    sqlite3.connect, os.fsync = traced_connect, traced_fsync
    sys.addaudithook(on_event)
