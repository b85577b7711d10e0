"""The PyTorch side of the section on published architectures, which also exports them.

Writes NAME.onnx, its inputs NAME-input0.npy and so on, and NAME-reference.npy, which is PyTorch's result in fp32. Then
compiles, prints a line, and measures once it reads one. Tensors are float32 on the GPU, and the arithmetic is fp16.
"""

import argparse
import contextlib
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

from architectures import DEFINITIONS, export, make
from samples import decibels
from torch_peer import compile_without_running, replayed_ms


def remembering(function: Callable[..., Any]) -> Callable[..., Any]:
    """Gives its first result ever after, on the GPU and in fp16."""
    results: list[Any] = []

    def call(*arguments: object, **options: object) -> Any:
        if not results:
            found = function(*arguments, **options)
            results.append(tuple(map(for_gpu, found)) if isinstance(found, tuple) else for_gpu(found))
        return results[0]

    def for_gpu(mask: torch.Tensor) -> torch.Tensor:
        return mask.cuda().half() if mask.is_floating_point() else mask.cuda()

    return call


def do_constant_work_once(module: torch.nn.Module, inputs: list[torch.Tensor]) -> None:
    """Spares PyTorch what some families would work out in every run: windows' masks and biases, SPAN's branches."""
    for part in module.modules():
        if hasattr(part, "update_params"):
            part.update_params = lambda: None
        for method in "calculate_mask", "generate_mask", "relative_embedding":
            if hasattr(part, method):
                setattr(part, method, remembering(getattr(part, method)))
    module(*inputs)


def is_picture(tensor: torch.Tensor) -> bool:
    return bool(tensor.ndim == 4 and len(tensor) == 1)


def measure(name: str, folder: Path, compiled: bool) -> dict[str, object]:
    def step(*given: torch.Tensor) -> torch.Tensor:
        halves = [x.half().contiguous(memory_format=torch.channels_last) if is_picture(x) else x.half() for x in given]
        return module(*halves).float().contiguous()

    torch.backends.cudnn.allow_tf32 = False
    module, inputs = make(name, DEFINITIONS[name].measured, "cuda")
    right = module(*inputs).cpu().numpy()
    np.save(folder / f"{name}-reference.npy", right)
    for index, tensor in enumerate(inputs):
        np.save(folder / f"{name}-input{index}.npy", tensor.cpu().numpy())
    export(module, inputs, folder / f"{name}.onnx")

    do_constant_work_once(module, inputs)
    module.half().to(memory_format=torch.channels_last)
    torch.cuda.empty_cache()
    torch.backends.cudnn.benchmark = True
    steps = {"eager": step} | ({"compiled": compile_without_running(step, *inputs)} if compiled else {})
    print("ready", file=sys.__stdout__, flush=True)
    input()
    return {
        "dB": min(decibels(call(*inputs).cpu().numpy(), right) for call in steps.values()),
        "variants": {variant: replayed_ms(call, *inputs) for variant, call in steps.items()},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=DEFINITIONS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--compiled", action="store_true", help="try torch.compile too")
    arguments = parser.parse_args()
    with torch.no_grad(), contextlib.redirect_stdout(sys.stderr):
        figures = measure(arguments.name, arguments.folder, arguments.compiled)
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
