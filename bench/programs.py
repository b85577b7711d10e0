"""Running the programs that are measured."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

# Linux starts a child's peak memory at its parent's, so the parent has to be a fresh, small process.
PRINT_PEAK_KILOBYTES = (
    "import resource, subprocess, sys; status = subprocess.call(sys.argv[2:], timeout=float(sys.argv[1]));"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(status)"
)


def failure(status: int, messages: bytes) -> RuntimeError:
    return RuntimeError(f"exit status {status}: {messages.decode(errors='replace').strip()[-1000:]}")


@dataclass(frozen=True)
class Program:
    command: tuple[object, ...]
    patience: float  # Seconds, after which it is taken to hang.
    variables: dict[str, str] = field(default_factory=dict)

    def plus(self, *arguments: object, **variables: object) -> "Program":
        added = {name: str(value) for name, value in variables.items()}
        return replace(self, command=self.command + arguments, variables=self.variables | added)

    def output(self, *arguments: object, feed: bytes = b"") -> bytes:
        """Its standard output. If it fails, the exception holds the end of its messages."""
        words, variables = [str(word) for word in self.command + arguments], os.environ | self.variables
        finished = subprocess.run(words, input=feed, capture_output=True, env=variables, timeout=self.patience)
        if finished.returncode != 0:
            raise failure(finished.returncode, finished.stderr)
        return finished.stdout

    def json(self, *arguments: object) -> Any:
        return json.loads(self.output(*arguments))

    def seconds(self, *arguments: object) -> float:
        start = time.perf_counter()
        self.output(*arguments)
        return time.perf_counter() - start

    def seconds_and_peak_bytes(self, *arguments: object) -> tuple[float, int]:
        """For a program that prints nothing. The bytes are its largest resident set."""
        command = sys.executable, "-S", "-c", PRINT_PEAK_KILOBYTES, self.patience, *self.command
        start = time.perf_counter()
        kilobytes = Program(command, self.patience + 10, self.variables).output(*arguments)
        return time.perf_counter() - start, int(kilobytes) * 1024


class Peer:
    """A program that compiles beside the others, prints "ready", and measures alone when it is sent a line."""

    def __init__(self, program: Program) -> None:
        self.program = program

    def start(self) -> None:
        self.messages = tempfile.TemporaryFile()  # noqa: SIM115
        words, variables = [str(word) for word in self.program.command], os.environ | self.program.variables
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(words, bufsize=0, stdin=pipe, stdout=pipe, stderr=self.messages, env=variables)

    def line_starting(self, text: bytes) -> bytes:
        """Empty if the program ends or hangs first."""
        assert self.process.stdout
        timer = threading.Timer(self.program.patience, self.process.kill)
        timer.daemon = True
        timer.start()
        line: bytes = next((line for line in self.process.stdout if line.startswith(text)), b"")
        timer.cancel()
        return line

    def wait_until_ready(self) -> None:
        self.ready = bool(self.line_starting(b"ready"))

    def measure(self) -> Any:
        assert self.process.stdin
        line = self.ready and self.process.stdin.write(b"\n") and self.line_starting(b"{")
        try:
            self.process.wait(10)  # So that it has let go of the GPU.
        except subprocess.TimeoutExpired:
            self.process.kill()
        if not line:
            self.messages.seek(0)
            raise failure(self.process.wait(), self.messages.read())
        return json.loads(line)


def has_packages(python: Program, check: str) -> bool:
    try:
        python.output("-c", check)
    except (RuntimeError, OSError):
        return False
    return True


def script(python: Program, name: str) -> Program:
    return python.plus(Path(__file__).with_name(name))
