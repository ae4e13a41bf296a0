"""Reaches the socket on which a worker answers hooks. `ctx-hook` starts with this, so it imports almost nothing."""

import _socket  # `socket` would double the start-up time.
import os
import sys
import zlib

from ctx_ls import __version__

PASSED_ON = ("MAX_CONTEXT_TOKENS", "SESSION_CONTEXT_ENABLED")
"""The variables of a hook's environment that change its answer."""
ANSWERED, NOT_MINE = b"+", b"-"
MCP_ROUTE = b"mcp\0"
"""A call that `ctx mcp` passes on begins with this, where a hook's request begins with its agent."""
_TAKES_CALLS = b" +mcp"
_HOOK_GREETING_SECONDS, _GREETING_SECONDS = 1, 2

if sys.platform == "win32":
    from ctx_ls.base.named_pipe import NamedPipe

    Connection = NamedPipe

    def new_connection() -> Connection:
        return Connection()

    def socket_folder() -> str:
        """Windows keeps other users out of this folder. XDG's variables may differ between editor and agent."""
        return os.path.join(os.environ.get("LOCALAPPDATA") or os.path.expanduser(r"~\AppData\Local"), "ctx-ls-workers")

    def socket_path(root: str) -> str | None:
        """Returns the file that names the worker's pipe."""
        return os.path.join(socket_folder(), _socket_name(os.path.normcase(root), "USERPROFILE"))

else:
    Connection = _socket.socket

    def new_connection() -> Connection:
        return Connection(_socket.AF_UNIX)

    def socket_folder() -> str:
        # A path in the repository may be too long for a socket, and $TMPDIR may differ between editor and agent.
        return f"/tmp/ctx-ls-{os.getuid()}"

    def socket_path(root: str) -> str | None:
        """Returns None unless the folder exists and only this user can access it."""
        try:
            status = os.lstat(socket_folder())
        except OSError:
            return None
        if status.st_uid != os.getuid() or status.st_mode & 0o170077 != 0o040000:
            return None
        return f"{socket_folder()}/{_socket_name(root, 'HOME')}"


def _socket_name(root: str, home_variable: str) -> str:
    name = zlib.crc32(os.fsencode(f"{root}\0{os.environ.get(home_variable)}"))
    return f"{name:08x}-{__version__}.sock"


def store_root(folder: str, *, or_worktree: bool = False) -> str | None:
    """Returns the root that `find_root` would, if it has a store. `or_worktree` accepts one that has none."""
    folder = os.path.realpath(folder)
    while not os.path.isfile(f"{folder}/.context/project.yaml"):
        parent = os.path.dirname(folder)
        if os.path.exists(f"{folder}/.git"):
            return folder if or_worktree else None
        if parent == folder:
            return None
        folder = parent
    return folder


STARTED_WORKER = "ctx-worker"
"""The name with which a worker greets if a hook started it. Its environment may differ from the next hook's."""
INSTALLATION = "ctx-ls installation"


def own_environment() -> dict[str, str]:
    return {**os.environ, INSTALLATION: os.path.dirname(os.path.dirname(__file__))}


def is_like_ours(theirs: dict[str, str], *names: str) -> bool:
    """Tells whether another process's environment agrees with ours in these variables."""
    ours = own_environment()
    return all(theirs.get(name, "") == ours.get(name, "") for name in names)


def _environment_for(greeting: bytes) -> bytes:
    """Returns what precedes the request. Other workers keep the environment that the person gave them."""
    if not greeting.endswith(STARTED_WORKER.encode()):
        return b""
    return os.fsencode("".join(f"{name}={value}\0" for name, value in own_environment().items()) + "\0")


def split_environment(request: bytes) -> tuple[dict[str, str], bytes]:
    entries, _, rest = request.partition(b"\0\0")
    return dict(entry.partition("=")[::2] for entry in os.fsdecode(entries).split("\0")), rest


def _connect(root: str, seconds: float) -> tuple[Connection, bytes] | None:
    """Returns an open connection and the worker's greeting, or None if no worker greets in time."""
    if (path := socket_path(root)) is None:
        return None
    try:
        connection = new_connection()
    except OSError:  # An agent's sandbox may forbid sockets.
        return None
    try:
        connection.settimeout(seconds)
        connection.connect(path)
        if greeting := connection.recv(256):
            return connection, greeting
    except (OSError, ValueError):  # On Windows, a damaged address file raises the latter.
        pass
    connection.close()
    return None


def ask_worker(root: str, request: bytes, seconds: float) -> bytes | None:
    """Returns None if no worker takes the request. Raises TimeoutError if one does, and then stays silent."""
    is_call = request.startswith(MCP_ROUTE)
    # Nothing is sent until the worker is listening, so a request is never handled both there and here.
    if (greeted := _connect(root, _GREETING_SECONDS if is_call else _HOOK_GREETING_SECONDS)) is None:
        return None
    connection, greeting = greeted
    try:
        if is_call and not greeting.endswith(_TAKES_CALLS):
            return None
        try:
            connection.settimeout(seconds)
            connection.sendall(_environment_for(greeting) + request)
            connection.shutdown(_socket.SHUT_WR)
        except OSError:
            return None
        reply = b"".join(iter(lambda: connection.recv(65536), b""))
    except ConnectionError:
        return None  # The worker died before it read the request.
    finally:
        connection.close()
    return reply[1:] if reply[:1] == ANSWERED else None


def greeting_of(program: str) -> bytes:
    """A worker that a hook started takes no MCP calls, since it is meant to make way for `ctx mcp`."""
    return f"{os.getpid()} {program}".encode() + _TAKES_CALLS * (program != STARTED_WORKER)


def worker_of(root: str) -> tuple[int, str] | None:
    """Returns the process id and program name of the worktree's worker."""
    process, _, program = os.fsdecode(_greeting(root).removesuffix(_TAKES_CALLS)).partition(" ")
    return (int(process), program) if process.isdecimal() else None


def takes_mcp_calls(root: str) -> bool:
    """After an upgrade, the worker may still be one that knows only hooks."""
    return _greeting(root).endswith(_TAKES_CALLS)


def _greeting(root: str) -> bytes:
    if (greeted := _connect(root, _GREETING_SECONDS)) is None:
        return b""
    connection, greeting = greeted
    connection.close()
    return greeting
