"""`faultlab serve` as a process on loopback, and a look at the labs that it has started."""

import re
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[3]


@dataclass
class Server:
    process: subprocess.Popen
    address: str

    @property
    def port(self):
        return int(self.address.rpartition(":")[2])

    def labs(self):
        """The /proc folder of each. Linux only."""
        lists = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        return [Path("/proc", pid) for each in lists for pid in each.read_text().split()]

    def kill(self):
        self.process.kill()
        self.process.wait()


@contextmanager
def serving(*arguments, port=0, start=subprocess.Popen):
    """Its standard error goes to `process.stdout` too."""
    command = [sys.executable, "-m", "labs", "serve", "--port", str(port), *map(str, arguments)]
    with start(
        command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        try:
            said = ""
            while not (found := re.search(r"^Serving .* on (\S+)$", said, re.M)):
                said += (line := process.stdout.readline())
                assert line, said
            yield Server(process, found[1])
        finally:
            process.terminate()


def is_running(lab):
    """An orphan that has ended stays listed until somebody collects it."""
    try:
        return "State:\tZ" not in (lab / "status").read_text()
    except OSError:
        return False


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return result
