"""Runs as `git.exe` under Wine, and has `GitRelay` run the machine's own git in its place."""

import _socket
import _thread
import marshal
import os
import sys


def send_input():
    try:
        while data := os.read(0, 65536):
            connection.sendall(data)
        connection.shutdown(_socket.SHUT_WR)
    except OSError:
        pass  # Git has ended without reading it all.


name = os.urandom(16).hex()
call = f"C:/git/calls/{name}"
with open(call, "wb") as file:
    variables = {key: value for key, value in os.environ.items() if key.startswith(("GIT_", "LC_"))}
    marshal.dump((sys.orig_argv[1:], os.getcwd(), variables), file)
connection = _socket.socket()
with open("C:/git/port", "rb") as file:
    connection.connect(("127.0.0.1", int(file.read())))
connection.sendall(name.encode())
_thread.start_new_thread(send_input, ())
while output := connection.recv(65536):
    os.write(1, output)
with open(call, "rb") as file:
    status, complaint = marshal.load(file)
os.write(2, complaint)
os._exit(status)
