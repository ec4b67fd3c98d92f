"""A host's interactive interface, on a pseudo-terminal."""

import contextlib
import fcntl
import os
import pty
import re
import struct
import subprocess
import termios
import threading
import time
from collections.abc import Callable
from pathlib import Path

PATIENCE = int(os.environ.get("HOST_RIG_PATIENCE", "120"))
"""Seconds. Only a failure waits this long, so it is generous enough for a loaded machine."""
ESCAPES = re.compile(rb"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\)|[()][A-Z]|.)")


def happens(condition: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True


def until(condition: Callable[[], object], what: str) -> None:
    assert happens(condition, PATIENCE), f"gave up waiting for {what}"


class Terminal:
    def __init__(self, argv: list[str], env: dict[str, str], cwd: Path, log: Path) -> None:
        self.keyboard, device = pty.openpty()
        fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 50, 160, 0, 0))
        argv = ["setsid", "--ctty", "--wait", *argv]
        self.process = subprocess.Popen(argv, env=env, cwd=cwd, stdin=device, stdout=device, stderr=device)
        os.close(device)
        self.log = log
        self.output = b""
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        with self.log.open("wb", buffering=0) as log, contextlib.suppress(OSError):  # the host has gone
            while chunk := os.read(self.keyboard, 65536):
                self.output += chunk
                log.write(ESCAPES.sub(b" ", chunk))

    def shows(self, text: str) -> bool:
        """Whether `text` was drawn. Spaces are ignored, because hosts move the cursor in their place."""
        drawn = ESCAPES.sub(b"", self.output).decode(errors="replace")
        return "".join(text.split()) in "".join(drawn.split())

    def wait_for(self, text: str) -> None:
        until(lambda: self.shows(text), f"{text!r} on the screen, see {self.log}")

    def press(self, key: str, done: Callable[[], object]) -> None:
        """Presses a key until that has the effect that `done` looks for.

        A dialog ignores keys for a moment, and a busy host takes an Enter for part of a paste.
        """
        for _ in range(PATIENCE // 3):
            os.write(self.keyboard, key.encode())
            if happens(done, 3):
                return
        raise AssertionError(f"{key!r} had no effect, see {self.log}")

    def submit(self, line: str, done: Callable[[], object]) -> None:
        drawn = len(self.output)
        os.write(self.keyboard, line.encode())
        until(lambda: len(self.output) > drawn, f"the echo of {line!r}, see {self.log}")
        time.sleep(0.5)
        self.press("\r", done)

    def has_exited(self) -> bool:
        return self.process.poll() is not None

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.keyboard)
