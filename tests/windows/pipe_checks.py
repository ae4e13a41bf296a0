"""Runs on Windows, and tries the worker's pipe with an echo in place of the answers."""

import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from types import SimpleNamespace

import win32api
import win32security as security

from ctx_ls.base.hook_address import new_connection, socket_path, worker_of
from ctx_ls.worker import hook_socket

hook_socket._WAIT_SECONDS = 120  # A busy machine must not end a connection.
root = Path("C:/work/Echo")
address = Path(socket_path(str(root)))


def connected():
    connection = new_connection()
    connection.settimeout(60)
    connection.connect(str(address))
    assert connection.recv(256)
    return closing(connection)


def echo(request):
    with connected() as connection:
        connection.sendall(request)
        connection.shutdown(socket.SHUT_WR)
        return b"".join(iter(lambda: connection.recv(65536), b""))


assert worker_of(str(root)) is None
server = hook_socket.HookSocket(SimpleNamespace(root=root), lambda project, request: request)

requests = [bytes([size]) * 5**size for size in range(10)]
with ThreadPoolExecutor(len(requests)) as pool:
    assert list(pool.map(echo, requests)) == requests

with connected() as connection:
    kind = security.DACL_SECURITY_INFORMATION
    rules = security.GetSecurityInfo(connection._handle, security.SE_KERNEL_OBJECT, kind).GetSecurityDescriptorDacl()
    me = security.LookupAccountName(None, win32api.GetUserName())[0]
    assert [rules.GetAce(number)[2] for number in range(rules.GetAceCount())] == [me]

    connection.settimeout(0.01)
    with suppress(TimeoutError):
        raise AssertionError(f"A silent worker gave {connection.recv(1)}.")

listed = address.read_bytes()
for wrong in (listed[:-1] + b"!", listed.split()[0], b"", b"\xff\0 \0"):
    address.write_bytes(wrong)
    assert worker_of(str(root)) is None
address.write_bytes(listed)
assert echo(b"still there") == b"still there"

server.close()
while any(thread.name == "hooks" for thread in threading.enumerate()):
    time.sleep(0.01)
assert not address.exists()
address.write_bytes(listed)  # A killed worker leaves it.
assert worker_of(str(root)) is None
print("Checked.")
