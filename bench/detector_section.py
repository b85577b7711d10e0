"""The section on models that end in a choice: detectors with their NonMaxSuppression, and a policy that samples."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime

from detectors import SPLIT, TAILS, write_detector
from networks import Size
from samples import Array
from section import Figures, Section, Setup

AGENTS = 1000
POLICY = "mlagents-volleyball.onnx"


def share_found(found: Array, right: Array) -> float:
    """Of the rows of `right`, each a box, a score and a class: those that `found` has too, to within a pixel."""
    alike = (np.abs(found[:, None, :4] - right[None, :, :4]) < 1).all(2) & (found[:, None, 5] == right[None, :, 5])
    return float(alike.any(0).mean())


def detector(setup: Setup) -> Section:
    split = replace(setup, runtime=f"{setup.runtime},cpu")

    def beside_cpu(runner: Setup, model: Path, *inputs: str) -> dict[str, object]:
        ours = runner.command("bench").json(model, *inputs, "--json", "--profile")
        cpu = setup.inframe.json("bench", "--runtime", "cpu", model, *inputs, "--json")
        return ({} if runner is split else {"On the GPU": ours["gpu_ms"]}) | {
            "Host to host": ours["call_ms"],
            "cpu": cpu["call_ms"],
            "Speed-up": cpu["call_ms"] / ours["call_ms"],
            "details": {"inframe": ours, "cpu": cpu},
        }

    def measure_detector(tail: str) -> Figures:
        model, source = path_of(tail), path_of(tail).with_suffix(".npy")
        runner = split if tail == SPLIT else setup
        yield beside_cpu(runner, model, f"--input=input={source}")
        runner.command("eval").output(model, f"--input=input={source}", "-o", setup.folder)
        right = onnxruntime.InferenceSession(model).run(None, {"input": np.load(source)})[0]
        yield {"Boxes": len(right), "Also found": share_found(np.load(setup.folder / "output_0.npy"), right)}

    def measure_policy(model: Path) -> Figures:
        rng = np.random.default_rng(7)
        inputs = {"obs_0": rng.standard_normal((AGENTS, 11), np.float32), "action_masks": np.ones((AGENTS, 11), "f")}
        for name, values in inputs.items():
            np.save(setup.folder / name, values)
        yield beside_cpu(setup, model, *(f"--input={name}={setup.folder / name}.npy" for name in inputs))

    def path_of(tail: str) -> Path:
        return setup.folder / f"detector-{tail.replace(' ', '-')}.onnx"

    side = max(32, setup.shrunk(Size(640, 640)).width // 32 * 32)
    rows = {tail: partial(measure_detector, tail) for tail in TAILS}
    if setup.models:
        rows[f"{AGENTS} agents"] = partial(measure_policy, setup.models / POLICY)
    return Section(
        f"Milliseconds for a YOLO-like detector of 80 classes at {side}x{side} with its NonMaxSuppression, in fp16, "
        "beside a call on the `cpu` runtime. The last column is the share of that runtime's boxes that were found too. "
        "The split one ends in Unique, so the CPU runs that and the suppression.",
        rows,
        {path_of(tail): partial(write_detector, path_of(tail), tail, side) for tail in TAILS},
    )
