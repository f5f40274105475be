"""A pseudo-terminal, with a command in it as a person would start one."""

import fcntl
import os
import re
import select
import struct
import subprocess
import termios
import time

import pyte

_ESCAPES = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|[\]P_].*?(\x07|\x1b\\))")
# Queries and modes of newer terminals.
_NOT_FOR_PYTE = re.compile(r"\x1b(\[[<=>?][0-?]*[ -/]*[@-~]|\[[0-?]*[ -/]+[@-~]|[\]P_].*?(\x07|\x1b\\))")
_ROWS, _COLUMNS = 40, 160


class Terminal:
    """`start` is like `subprocess.Popen`, and starts a new session. Use it as a context manager."""

    def __init__(self, start, *command):
        self._master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", _ROWS, _COLUMNS, 0, 0))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), slave)
        self.process = start(*command, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0), **streams)
        os.close(slave)
        self._output = b""
        self._seen = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.hang_up()

    @property
    def text(self):
        return _ESCAPES.sub("", self._output.decode(errors="replace"))

    @property
    def screen(self):
        """What a person would see now, with any run of blanks and borders as one space."""
        screen = pyte.Screen(_COLUMNS, _ROWS)
        pyte.Stream(screen).feed(_NOT_FOR_PYTE.sub("", self._output.decode(errors="replace")))
        return re.sub(r"[\s│┃]+", " ", " ".join(screen.display))

    def wait_for(self, words, seconds=45):
        """For a program that redraws only what has changed."""
        deadline, drawn = time.monotonic() + seconds, None
        while drawn == len(self._output) or words not in self.screen:
            drawn = len(self._output)
            assert time.monotonic() < deadline, f"{words!r} is not in:\n{self.screen}"
            pause = time.monotonic() + 0.3
            while time.monotonic() < pause:
                assert self._read(), f"{words!r} did not come before the end:\n{self.screen}"

    def type(self, keys):
        os.write(self._master, keys.encode())

    def expect(self, text, seconds=60):
        """Waits for the text to appear after what was last expected."""
        deadline = time.monotonic() + seconds
        while (at := self.text.find(text, self._seen)) < 0:
            assert time.monotonic() < deadline and self._read(), f"{text!r} did not follow in:\n{self.text[-3000:]}"
        self._seen = at + len(text)

    def hang_up(self):
        if self._master is not None:
            os.close(self._master)
            self._master = None

    def exit_code(self):
        deadline = time.monotonic() + 60
        while self._master is not None and self.process.poll() is None and time.monotonic() < deadline:
            self._read()
        try:
            return self.process.wait(30)
        except subprocess.TimeoutExpired:
            raise AssertionError(f"still running after:\n{self.text[-3000:]}") from None

    def _read(self):
        """False once no process has the terminal open."""
        if not select.select([self._master], [], [], 0.1)[0]:
            return True
        try:
            data = os.read(self._master, 65536)
        except OSError:
            return False
        self._output += data
        return bool(data)
