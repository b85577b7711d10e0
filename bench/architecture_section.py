"""The section on published architectures."""

import statistics
from functools import partial

import numpy as np

from programs import Peer, script
from samples import decibels
from section import Figures, Section, Setup


def architectures(setup: Setup) -> Section:
    speed_ups: list[float] = []

    def measure(name: str) -> Figures:
        if name not in peers:
            raise RuntimeError("PyTorch is needed, with the packages that architectures.py names")
        theirs = peers[name].measure()
        model, files = setup.folder / f"{name}.onnx", sorted(setup.folder.glob(f"{name}-input?.npy"))
        inputs = [f"--input=input{index}={file}" for index, file in enumerate(files)]
        caches = dict.fromkeys(("INFRAME_CACHE", "__GL_SHADER_DISK_CACHE_PATH"), setup.folder / f"{name}-cache")
        (setup.folder / f"{name}-cache").mkdir()
        ours = setup.command("bench").plus(**caches).json(model, *inputs, "--json", "--profile", "--seconds", 0.3)
        peer_ms = min(theirs["variants"].values())
        speed_ups.append(peer_ms / ours["gpu_ms"])
        yield {"Input": "x".join(map(str, np.load(files[0]).shape)), "details": {"inframe": ours, "pytorch": theirs}}
        yield {"inframe": ours["gpu_ms"], "PyTorch": peer_ms, "Speed-up": speed_ups[-1]}
        setup.command("eval").plus(**caches).output(model, *inputs, "-o", setup.folder)
        found, right = (np.load(setup.folder / file) for file in ("output_0.npy", f"{name}-reference.npy"))
        yield {"dB": round(decibels(found, right)), "First result, s": ours["first_ms"] / 1e3}

    def mean() -> Figures:
        yield {"Speed-up": statistics.geometric_mean(speed_ups)}

    peers = {}
    if setup.torch:
        program, options = script(setup.torch, "architecture_peer.py"), ["--compiled"] if setup.compiled else []
        peers = {name: Peer(program.plus(name, setup.folder, *options)) for name in setup.architectures}
    return Section(
        "Milliseconds on the GPU in fp16, untuned, with float32 tensors in and out. PyTorch is the faster of eager and "
        "torch.compile, channels-last and replayed as a CUDA graph. dB is inframe's agreement with PyTorch in fp32. "
        "The first result is from the model's file, with empty caches.",
        {name: partial(measure, name) for name in setup.architectures} | {"Geometric mean": mean},
        peers=list(peers.values()),
    )
