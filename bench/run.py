#!/usr/bin/env python3
"""Measure inframe beside PyTorch and ONNX Runtime. Prints a Markdown table for each section.

Needs numpy, onnx, onnxruntime and Pillow. A missed target shows in the tables; exit status 1 means that a run failed.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from make_models import write_models
from programs import Program, find_peer
from sections import NETWORKS, SECTIONS, Figures, Section, Setup

Row = dict[str, object]


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("expected 1 or more")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--inframe", type=Path, required=True, metavar="PATH", help="the program to measure")
    add("--peer-python", type=Path, default=sys.executable, metavar="PATH", help="a Python with PyTorch and CUDA")
    add("--sections", nargs="+", choices=SECTIONS, help="default: all, or without a GPU cpu alone")
    add("--networks", nargs="+", choices=NETWORKS, default=list(NETWORKS), help="for the sections networks and cpu")
    peer = parser.add_mutually_exclusive_group().add_argument
    peer("--eager-only", action="store_true", help="leave out torch.compile, which takes about two minutes")
    peer("--autotune", action="store_true", help="try torch.compile's max-autotune too, which takes about ten")
    add("--pictures", type=positive, default=64, metavar="N", help="pictures in the folder (default: 64)")
    add("--peer-pictures", type=positive, metavar="N", help="time the Pillow loop on the first N alone")
    add("--shrink", type=positive, default=1, metavar="N", help="divide every side by N, to try the benchmark out")
    results = Path(__file__).resolve().parents[1] / "build" / "bench.json"
    add("--json", type=Path, default=results, metavar="FILE", help="where the results go (default: build/bench.json)")
    return parser.parse_args()


def make_setup(arguments: argparse.Namespace, folder: Path) -> Setup:
    peer = find_peer(arguments.peer_python)
    if not peer:
        print("No Python with PyTorch and CUDA, so PyTorch is left out. INFRAME_PEER_PYTHON names one.\n")
    modes = ["default", "max-autotune-no-cudagraphs"] if arguments.autotune else ["default"]
    return Setup(
        folder=folder,
        inframe=Program((arguments.inframe,)),
        peer=peer,
        networks=arguments.networks,
        compile_modes=[] if arguments.eager_only else modes,
        pictures=arguments.pictures,
        peer_pictures=arguments.peer_pictures or arguments.pictures,
        shrink=arguments.shrink,
    )


def usable_gpus(inframe: Program) -> list[str]:
    devices = [device for runtime in inframe.json("devices", "--json")["runtimes"] for device in runtime["devices"]]
    return [device["name"] for device in devices if device["usable"] and device["kind"] not in ("CPU", "software GPU")]


def prepare(sections: dict[str, Section]) -> dict[str, BaseException]:
    """Makes every section's inputs on all cores. Returns why, for the sections where that failed."""
    with ProcessPoolExecutor() as pool:
        jobs = [(name, pool.submit(job)) for name, section in sections.items() for job in section.preparations]
    return {name: error for name, job in jobs if (error := job.exception())}


def measure_row(measure: Callable[[], Figures]) -> Row:
    row: Row = {}
    try:
        for figures in measure():
            row |= figures
    except Exception as error:  # The other rows and sections go on.
        row["error"] = f"{type(error).__name__}: {error}"
    return row


def markdown(rows: dict[str, Row]) -> str:
    """A table of the rows, then their errors. Their details are for the JSON file alone."""

    def cell(value: object) -> str:
        return f"{value:.2f}" if isinstance(value, float) else str(value)

    titles = list(dict.fromkeys(title for row in rows.values() for title in row if title not in ("details", "error")))
    lines = [["", *titles], ["---"] * (len(titles) + 1)]
    lines += [[name, *(cell(row.get(title, "")) for title in titles)] for name, row in rows.items()]
    table = "".join(f"| {' | '.join(line)} |\n" for line in lines) if titles else ""
    return table + "".join(f"\n{name} failed: {row['error']}\n" for name, row in rows.items() if "error" in row)


def run(arguments: argparse.Namespace, setup: Setup) -> bool:
    """Prints and saves each section as it ends. Returns whether every row ran."""
    gpus, cores = usable_gpus(setup.inframe), len(os.sched_getaffinity(0))
    print(f"{', '.join(gpus) or 'No GPU'}; {cores} CPU cores.\n", flush=True)
    sections = {name: SECTIONS[name](setup) for name in arguments.sections or (SECTIONS if gpus else ["cpu"])}
    write_models(setup.folder)
    unprepared = prepare(sections)

    results: dict[str, object] = {"gpus": gpus, "cores": cores}
    arguments.json.parent.mkdir(parents=True, exist_ok=True)
    succeeded = True
    for name, section in sections.items():
        print(f"## {name}\n\n{section.caption}\n", flush=True)
        if name in unprepared:
            rows: dict[str, Row] = {"Preparation": {"error": str(unprepared[name])}}
        else:
            rows = {label: measure_row(measure) for label, measure in section.rows.items()}
        print(markdown(rows), flush=True)
        succeeded &= not any("error" in row for row in rows.values())
        results[name] = {"caption": section.caption, "rows": rows}
        arguments.json.write_text(json.dumps(results, indent=2) + "\n")
    print(f"The results are in {arguments.json}")
    return succeeded


def main() -> int:
    arguments = parse_arguments()
    if not shutil.which(arguments.inframe):
        sys.exit(f"--inframe: {arguments.inframe} is not a program")
    with tempfile.TemporaryDirectory(prefix="inframe-bench-") as folder:
        return 0 if run(arguments, make_setup(arguments, Path(folder))) else 1


if __name__ == "__main__":
    sys.exit(main())
