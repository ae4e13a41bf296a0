"""Listens for hooks on Windows, on a named pipe that only this user, on this machine, can open."""

import os
import secrets
import sys
from contextlib import suppress
from pathlib import Path

from ctx_ls.store.files import PRIVATE, replace_bytes

# This tells mypy to skip the file on other systems, so it comes before the imports that they lack.
# ruff: noqa: E402
assert sys.platform == "win32"

import _winapi

import pywintypes
import win32api
import win32event
import win32pipe
import win32security

from ctx_ls.base.named_pipe import NamedPipe, pipe_path

_REJECT_REMOTE_CLIENTS = 8
_BUFFER_BYTES = 65536


class PipeListener:
    """It has a listening socket's methods. The pipe's name is random, so that nobody can take it beforehand."""

    def __init__(self, address_file: str) -> None:
        self._name, self._secret = secrets.token_hex(16), secrets.token_hex(16)
        self._closed = win32event.CreateEvent(None, True, False, None)
        self._waiting = self._new_instance(_winapi.FILE_FLAG_FIRST_PIPE_INSTANCE)
        replace_bytes(Path(address_file), os.fsencode(f"{self._name} {self._secret}"), mode=PRIVATE)

    def _new_instance(self, flags: int = 0) -> int:
        try:
            handle = win32pipe.CreateNamedPipe(
                pipe_path(self._name),
                _winapi.PIPE_ACCESS_DUPLEX | _winapi.FILE_FLAG_OVERLAPPED | flags,
                _REJECT_REMOTE_CLIENTS,
                _winapi.PIPE_UNLIMITED_INSTANCES,
                _BUFFER_BYTES,
                _BUFFER_BYTES,
                0,
                _only_this_user(),
            )
        except pywintypes.error as error:
            raise OSError(None, error.strerror, None, error.winerror) from error
        return int(handle.Detach())

    def accept(self) -> tuple[NamedPipe, None]:
        # A hook may have come and gone already, which the first read shows.
        with suppress(OSError):
            connecting = _winapi.ConnectNamedPipe(self._waiting, overlapped=True)
            _winapi.WaitForMultipleObjects([connecting.event, int(self._closed)], False, _winapi.INFINITE)
            connecting.cancel()
            connecting.GetOverlappedResult(True)
        connection = NamedPipe(self._waiting)
        try:
            if win32event.WaitForSingleObject(self._closed, 0) == _winapi.WAIT_OBJECT_0:
                raise ConnectionAbortedError
            self._waiting = self._new_instance()
        except OSError:
            connection.close()
            raise
        with suppress(OSError):
            connection.sendall(self._secret.encode())
        return connection, None

    def shutdown(self, how: int) -> None:
        self.close()

    def close(self) -> None:
        """The thread in `accept` wakes, and closes the pipe."""
        win32event.SetEvent(self._closed)


def _only_this_user() -> object:
    """By default everyone may read a pipe."""
    token = win32security.OpenProcessToken(win32api.GetCurrentProcess(), win32security.TOKEN_QUERY)
    user = win32security.ConvertSidToStringSid(win32security.GetTokenInformation(token, win32security.TokenUser)[0])
    attributes = win32security.SECURITY_ATTRIBUTES()
    attributes.bInheritHandle = False
    attributes.SECURITY_DESCRIPTOR = win32security.ConvertStringSecurityDescriptorToSecurityDescriptor(
        f"D:P(A;;GA;;;{user})", win32security.SDDL_REVISION_1
    )
    return attributes
