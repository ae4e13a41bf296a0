"""Gives a Windows named pipe the methods of a socket that hooks use, since Python has no Unix sockets there."""

import _winapi  # It is built in, so unlike pywin32 it adds nothing to a hook's start.
import sys
import time

assert sys.platform == "win32"

# This is SECURITY_SQOS_PRESENT at the anonymous level, with which the other end cannot act as this user.
_ANONYMOUS = 0x100000
_LENGTH_BYTES = 4


class NamedPipe:
    """A pipe cannot be half closed, so each piece follows its length, and a length of 0 ends the stream."""

    def __init__(self, handle: int = 0) -> None:
        self._handle = handle
        self._milliseconds: int = _winapi.INFINITE
        self._unread = 0

    def settimeout(self, seconds: float) -> None:
        self._milliseconds = int(seconds * 1000)

    def connect(self, address_file: str) -> None:
        """Anyone may take over the name of a dead worker's pipe, so the other end must know the file's secret."""
        with open(address_file, "rb") as file:
            name, _, secret = file.read().partition(b" ")
        self._handle = self._open(name.decode("ascii", "replace"))
        if not secret or self.recv(len(secret)) != secret:
            raise ConnectionRefusedError("The pipe does not belong to a worker of this user.")

    def _open(self, name: str) -> int:
        deadline = time.monotonic() + self._milliseconds / 1000
        access, flags = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE, _winapi.FILE_FLAG_OVERLAPPED | _ANONYMOUS
        while True:
            try:
                return _winapi.CreateFile(pipe_path(name), access, 0, 0, _winapi.OPEN_EXISTING, flags, 0)
            except OSError as error:
                if error.winerror != _winapi.ERROR_PIPE_BUSY or time.monotonic() > deadline:
                    raise
            _winapi.WaitNamedPipe(pipe_path(name), self._milliseconds)

    def sendall(self, data: bytes) -> None:
        if data:
            self._write(len(data).to_bytes(_LENGTH_BYTES) + data)

    def shutdown(self, how: int) -> None:
        self._write(bytes(_LENGTH_BYTES))

    def recv(self, size: int) -> bytes:
        if not self._unread:
            try:
                self._unread = int.from_bytes(self._read(_LENGTH_BYTES))
            except BrokenPipeError:
                return b""
        data = self._read(min(size, self._unread))
        self._unread -= len(data)
        return data

    def close(self) -> None:
        handle, self._handle = self._handle, 0
        if handle:
            _winapi.CloseHandle(handle)

    def _write(self, data: bytes) -> None:
        self._finish(_winapi.WriteFile(self._handle, data, overlapped=True)[0])

    def _read(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            reading, _ = _winapi.ReadFile(self._handle, size - len(data), overlapped=True)
            self._finish(reading)
            data += reading.getbuffer() or b""
        return data

    def _finish(self, operation: "_winapi.Overlapped") -> None:
        if _winapi.WaitForSingleObject(operation.event, self._milliseconds) == _winapi.WAIT_TIMEOUT:
            operation.cancel()
        # A cancelled operation owns its buffer until it has ended, so this waits for either kind.
        if operation.GetOverlappedResult(True)[1]:
            raise TimeoutError


def pipe_path(name: str) -> str:
    return rf"\\.\pipe\ctx-ls-{name}"
