"""Running the programs that are measured."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

# Linux starts a child's peak memory at its parent's, so the parent has to be a fresh, small process.
PRINT_PEAK_KILOBYTES = (
    "import resource, subprocess, sys; status = subprocess.call(sys.argv[1:]);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(status)"
)


@dataclass(frozen=True)
class Program:
    command: tuple[object, ...]
    variables: dict[str, str] = field(default_factory=dict)

    def output(self, *arguments: object, feed: bytes = b"") -> bytes:
        """Its standard output. If it fails, the exception holds the end of its messages."""
        words = [str(word) for word in self.command + arguments]
        finished = subprocess.run(words, input=feed, capture_output=True, env=os.environ | self.variables)
        if finished.returncode != 0:
            messages = finished.stderr.decode(errors="replace").strip()[-1000:]
            raise RuntimeError(f"exit status {finished.returncode}: {messages}")
        return finished.stdout

    def json(self, *arguments: object) -> Any:
        return json.loads(self.output(*arguments))

    def seconds(self, *arguments: object) -> float:
        start = time.perf_counter()
        self.output(*arguments)
        return time.perf_counter() - start

    def seconds_and_peak_bytes(self, *arguments: object) -> tuple[float, int]:
        """For a program that prints nothing. The bytes are its largest resident set."""
        watched = Program((sys.executable, "-S", "-c", PRINT_PEAK_KILOBYTES, *self.command), self.variables)
        start = time.perf_counter()
        kilobytes = watched.output(*arguments)
        return time.perf_counter() - start, int(kilobytes) * 1024


def find_peer(python: Path) -> Program | None:
    """torch_peer.py, if that Python has PyTorch and a GPU for it."""
    try:
        Program((python,)).output("-c", "import torch; assert torch.cuda.is_available()")
    except (RuntimeError, OSError):
        return None
    return Program((python, Path(__file__).with_name("torch_peer.py")))
