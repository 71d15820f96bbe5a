"""A program on a terminal of its own."""

import fcntl
import os
import select
import struct
import subprocess
import termios

from lib.client import wait_for


class Terminal:
    def __init__(self, command, columns=80, stdout=None, **variables):
        self.keyboard, device = os.openpty()
        fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 50, columns, 0, 0))
        inherited = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *map(str, command)],
            stdin=device,
            stdout=stdout or device,
            stderr=device,
            env={**inherited, "TERM": "xterm", **variables},
        )
        os.close(device)
        self.screen = ""  # all that it has printed

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.hang_up()

    def hang_up(self):
        if self.keyboard is not None:
            os.close(self.keyboard)
        self.keyboard = None

    def type(self, keys):
        os.write(self.keyboard, keys.encode())

    def read(self):
        """Takes in what has been printed, and returns whether more may come."""
        try:
            while select.select([self.keyboard], [], [], 0)[0]:
                self.screen += os.read(self.keyboard, 65536).decode(errors="replace")
        except OSError:
            return False
        return True

    def shows(self, words):
        def has_shown():
            is_open = self.read()
            assert words in self.screen or is_open, self.screen
            return words in self.screen

        wait_for(f"{words!r} on the terminal", has_shown)

    def ends(self):
        wait_for("the terminal to close", lambda: not self.read())
        return self.process.wait(60)
