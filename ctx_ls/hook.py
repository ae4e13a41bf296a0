"""Implements `ctx-hook`. It runs around every tool call, so it only forwards the event to the worker.

It always exits with 0, because any other status would block the agent or show it an error.
"""

import _thread  # `threading` would double the start-up time.
import os
import sys
import time

from ctx_ls.base.hook_address import PASSED_ON, ask_worker, store_root

_USAGE = b"usage: ctx-hook AGENT < event.json\nAgents call this; `ctx install AGENT` sets that up.\n"
_MAX_EVENT_BYTES = 64_000_000
_ANSWER_SECONDS, _LIFE_SECONDS = 5, 12
_received: list[bytes] = []
_unanswered = _thread.allocate_lock()


def main() -> None:
    try:
        if len(sys.argv) < 2 or sys.argv[1].startswith("-") or os.isatty(0):
            os.write(2, _USAGE)
        elif os.environ.get("CTX_HOOKS", "").lower() in ("0", "off", "false", "no"):
            _print_empty_reply()
        else:
            _thread.start_new_thread(_give_up_in_time, ())
            _received.append(_event())
            # A second argument is the scope that the hook was installed in.
            _print(_answer(" ".join(sys.argv[1:3]), _received[0]))
    except BaseException as error:
        _leave(error)
    os._exit(0)


def _print(reply: bytes) -> None:
    if _unanswered.acquire(blocking=False):
        sys.stdout.buffer.write(reply)
        sys.stdout.buffer.flush()


def _print_empty_reply() -> None:
    from ctx_ls.agents.registry import empty_reply

    _print(empty_reply(sys.argv[1], b"".join(_received)))


def _event() -> bytes:
    if len(event := sys.stdin.buffer.read(_MAX_EVENT_BYTES + 1)) > _MAX_EVENT_BYTES:
        from ctx_ls.base.errors import CtxError

        raise CtxError(f"A hook's event was over the limit of {_MAX_EVENT_BYTES // 1_000_000} MB, and got no answer.")
    return event


def _give_up_in_time() -> None:
    time.sleep(_LIFE_SECONDS)
    _leave(TimeoutError())


def _leave(error: BaseException) -> None:
    try:
        from ctx_ls.base.hook_faults import note_fault

        note_fault(store_root(os.getcwd()), error)
    finally:
        try:
            _print_empty_reply()
        finally:
            os._exit(0)


def _answer(route: str, event: bytes) -> bytes:
    if event and (root := _guess_root(event)):
        header = "\0".join([route, *(os.environ.get(name, "") for name in PASSED_ON), ""])
        if (answer := ask_worker(root, os.fsencode(header) + event, _ANSWER_SECONDS)) is not None:
            return answer
    from ctx_ls.hooks.without_worker import answer_without_worker

    return answer_without_worker(route, event)


def _guess_root(event: bytes) -> str | None:
    """Guesses the root without `json`, which is slow to import. The worker checks the guess."""
    folder = _path_in(event, b'"cwd"') or os.getcwd()
    edited = b'"Read"' not in event and _path_in(event, b'"file_path"')
    return (edited and store_root(os.path.join(folder, edited))) or store_root(folder)


def _path_in(event: bytes, key: bytes) -> str:
    colon, _, rest = event.partition(key)[2][:4096].partition(b'"')
    named = rest.partition(b'"')[0]
    # Windows paths are full of escaped backslashes. A path with any other escape is given up.
    parts = named.split(b"\\\\")
    return os.fsdecode(b"\\".join(parts)) if colon.strip() == b":" and b"\\" not in b"".join(parts) else ""
