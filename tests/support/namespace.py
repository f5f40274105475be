"""A network with nothing but loopback, so that a real agent cannot reach its vendor whatever goes wrong."""

import shutil
import socket
import subprocess
import sys
from functools import cache

from tests.support.provider import Provider

# Holds the namespace open, and hands out sockets that listen inside it.
_KEEPER = """
import fcntl, socket, struct
SET_FLAGS, UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SET_FLAGS, struct.pack("16sH22x", b"lo", UP))
channel = socket.socket(fileno=0)
while channel.recv(1):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        socket.send_fds(channel, [b"."], [listener.fileno()])
"""


@cache
def can_isolate():
    tools = shutil.which("unshare") and shutil.which("nsenter")
    return bool(tools) and subprocess.run(["unshare", "-rn", "true"], capture_output=True).returncode == 0


class _AdoptingProvider(Provider):
    def __init__(self, script, listener):
        self._listener = listener
        super().__init__(script)

    def server_bind(self):
        self.socket.close()
        self.socket = self._listener
        self.server_port = self.socket.getsockname()[1]


class Network:
    """Where namespaces are not to be had, it is this machine's own loopback."""

    def __init__(self):
        self.prefix = []
        """Goes before a command, which then runs inside, under its own process id."""
        if can_isolate():
            self._channel, theirs = socket.socketpair()
            with theirs:
                self._keeper = subprocess.Popen(["unshare", "-rn", sys.executable, "-ISc", _KEEPER], stdin=theirs)
            self.prefix = [shutil.which("nsenter"), "-t", str(self._keeper.pid), "-U", "-n", "--preserve-credentials"]

    def provider(self, script):
        """It listens inside, and its script runs in this process."""
        if not self.prefix:
            return Provider(script)
        self._channel.send(b".")
        _, (descriptor,), _, _ = socket.recv_fds(self._channel, 1, 1)
        return _AdoptingProvider(script, socket.socket(fileno=descriptor))

    def close(self):
        if self.prefix:
            self._channel.close()
            self._keeper.wait()
