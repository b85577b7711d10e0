"""The peers that run on any vendor's GPU: ncnn's Vulkan back end, and ONNX Runtime's WebGPU provider.

Both run in fp16. Prints one JSON object, with medians in milliseconds a frame:
  gpu    the network between thumbnails (see onnx_edits.py), so with next to no transfers
  host   the network alone, tensors in host memory to tensors in host memory
  dB     the latter's agreement with the reference
"""

import argparse
import ctypes
import importlib.metadata
import json
import math
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from networks import Size
from onnx_edits import between_thumbnails, with_floats, with_size
from samples import Array, convention_of, decibels, noise, to_pixels, to_tensor

Call = Callable[[], Array]


def convert_for_ncnn(model: onnx.ModelProto, folder: Path) -> None:
    onnx.save(model, folder / "model.onnx")
    pnnx = str(importlib.metadata.distribution("pnnx").locate_file("pnnx/pnnx"))  # Importing it would load PyTorch.
    finished = subprocess.run([pnnx, "model.onnx"], cwd=folder, capture_output=True, text=True)
    if finished.returncode != 0:
        raise RuntimeError(f"pnnx failed: {finished.stderr}")


def switch_off_cooperative_matrices(options: Any) -> None:
    """Python is not given this flag of ncnn::Option. In C++ it is the one before use_winograd23_convolution."""
    fields = (ctypes.c_ubyte * 128).from_address(ctypes.c_size_t.from_address(id(options) + object.__basicsize__).value)
    options.use_winograd23_convolution = False
    before = bytes(fields)
    options.use_winograd23_convolution = True
    neighbour = next(offset for offset, byte in enumerate(before) if fields[offset] != byte)
    if fields[neighbour - 1] != 1:
        raise RuntimeError("this version of ncnn lays out its options in another way")
    fields[neighbour - 1] = 0


def load_ncnn(model: onnx.ModelProto, tensor: Array, cooperative_matrices: bool) -> Call:
    import ncnn

    if ncnn.get_gpu_count() == 0:
        raise RuntimeError("ncnn finds no Vulkan device")
    net = ncnn.Net()
    net.opt.use_vulkan_compute = True
    if not cooperative_matrices:
        switch_off_cooperative_matrices(net.opt)
    with tempfile.TemporaryDirectory() as folder:
        convert_for_ncnn(model, Path(folder))
        if net.load_param(f"{folder}/model.ncnn.param") != 0 or net.load_model(f"{folder}/model.ncnn.bin") != 0:
            raise RuntimeError("ncnn cannot load what pnnx made")
    source = ncnn.Mat(tensor[0]).clone()

    def call() -> Array:
        with net.create_extractor() as extractor:
            extractor.input("in0", source)
            status, result = extractor.extract("out0")
        if status != 0:
            raise RuntimeError(f"ncnn failed with status {status}")
        return np.asarray(result)[None]

    return call


def load_webgpu(model: onnx.ModelProto, tensor: Array) -> Call:
    import onnxruntime

    providers = [("WebGpuExecutionProvider", {"powerPreference": "high-performance"})]
    halves = with_floats(model, np.float16).SerializeToString()
    session = onnxruntime.InferenceSession(halves, providers=providers, enable_fallback=False)
    if session.get_providers()[0] != "WebGpuExecutionProvider":
        raise RuntimeError(f"{onnxruntime.__file__} is not onnxruntime-webgpu")
    inputs = {session.get_inputs()[0].name: tensor.astype(np.float16)}
    return lambda: np.asarray(session.run(None, inputs)[0])


PEERS: dict[str, tuple[str, Callable[[onnx.ModelProto, Array], Call]]] = {
    "ncnn": ("ncnn", partial(load_ncnn, cooperative_matrices=False)),
    "ncnn-matrices": ("ncnn", partial(load_ncnn, cooperative_matrices=True)),
    "webgpu": ("onnxruntime-webgpu", load_webgpu),
}


def median_ms(call: Call) -> float:
    times: list[float] = []
    while len(times) < 5 or sum(times[2:]) < 0.3:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times[2:]) * 1e3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("model", type=Path, help="a picture network of make_models.py")
    parser.add_argument("reference", type=Path, help="the right result, as a .npy file")
    parser.add_argument("width", type=int)
    parser.add_argument("height", type=int)
    arguments = parser.parse_args()
    package, load = PEERS[arguments.peer]
    size, convention = Size(arguments.width, arguments.height), convention_of(arguments.model)
    factor = math.gcd(*size)
    small = Size(size.width // factor, size.height // factor)

    model = with_size(between_thumbnails(onnx.load(arguments.model), factor), small)
    on_gpu = load(model, to_tensor(noise(small), convention))
    on_host = load(with_size(onnx.load(arguments.model), size), to_tensor(noise(size), convention))
    print("ready", flush=True)
    input()
    figures = {"gpu": median_ms(on_gpu), "host": median_ms(on_host)}
    figures["dB"] = decibels(to_pixels(on_host(), convention), np.load(arguments.reference))
    print(json.dumps({"version": importlib.metadata.version(package), **figures}))


if __name__ == "__main__":
    main()
