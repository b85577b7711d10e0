#!/usr/bin/env python3
"""Train the built-in 2x upscaler, write it as an ONNX file, and compare that with bicubic interpolation.

Needs PyTorch, onnx, onnxruntime, Pillow and scikit-image, and in practice a CUDA GPU.
"""

import argparse
import itertools
import math
import multiprocessing
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from PIL import Image
from torch.nn import functional

from training_pictures import DOWNSCALERS, sample, training_pair

HELD_OUT = "chelsea.png", "astronaut.png"
CHANNELS = 16, 32, 32, 32, 32, 32, 12
PATCH = 48
LEARNING_RATE = 2e-3


def difference_layer() -> tuple[torch.Tensor, torch.Tensor]:
    """Fixed weights that take each pixel's differences from its four neighbours, and a mask for the next layer.

    A difference from the left neighbour is wrong in the first column, where the neighbour is padding. The mask
    lets the next layer read it with its right-hand taps alone, which never fall on that column; likewise for
    the other three sides. So a flat colour gives zeros everywhere, borders included.
    """
    gain = 4  # Brings the differences of a photograph near 1.
    weights, mask = torch.zeros(CHANNELS[0], 3, 3, 3), torch.zeros(1, CHANNELS[0], 3, 3)
    for channel, (colour, (dy, dx)) in enumerate(itertools.product(range(3), [(0, -1), (0, 1), (-1, 0), (1, 0)])):
        weights[channel, colour, 1, 1], weights[channel, colour, 1 + dy, 1 + dx] = gain, -gain
        mask[0, channel, 1 - dy if dy else slice(None), 1 - dx if dx else slice(None)] = 1
    return weights, mask


class Network:
    """Convolutions without biases that predict what to add to each pixel's four copies."""

    def __init__(self, device: torch.device) -> None:
        self.differences, self.mask = (part.to(device) for part in difference_layer())
        self.weights = [
            torch.randn(after, before, 3, 3, device=device) * math.sqrt(2 / (9 * before))
            for before, after in itertools.pairwise(CHANNELS)
        ]
        self.weights[-1] *= 0.01
        self.slopes = [torch.full([count], 0.25, device=device) for count in CHANNELS[1:-1]]
        self.parameters = [tensor.requires_grad_() for tensor in self.weights + self.slopes]

    def hidden_layers(self) -> list[tuple[torch.Tensor, torch.Tensor]]:
        return list(zip([self.weights[0] * self.mask, *self.weights[1:-1]], self.slopes, strict=True))

    def __call__(self, small: torch.Tensor) -> torch.Tensor:
        x = functional.conv2d(small, self.differences, padding=1)
        with torch.autocast("cuda", torch.bfloat16, enabled=small.is_cuda, cache_enabled=False):
            for weights, slopes in self.hidden_layers():
                x = functional.prelu(functional.conv2d(x, weights, padding=1), slopes)
            x = functional.conv2d(x, self.weights[-1], padding=1)
        return functional.pixel_shuffle(x.float(), 2) + functional.interpolate(small, scale_factor=2)


class Patches:
    """Training pairs kept on the device, from which batches are cut without the host's help."""

    def __init__(self, pictures: int, device: torch.device) -> None:
        with multiprocessing.Pool() as pool:
            pairs = pool.map(training_pair, range(pictures))
        self.small, self.large = (torch.from_numpy(np.stack(side)).to(device) for side in zip(*pairs, strict=True))

    def batch(self, size: int) -> tuple[torch.Tensor, torch.Tensor]:
        """Small and large patches from random places, with their colour channels shuffled."""
        device = self.small.device
        picture = torch.randint(len(self.small), (size, 1, 1, 1), device=device)
        top, left = torch.randint(self.small.shape[1] - PATCH + 1, (2, size, 1, 1, 1), device=device)
        channels = torch.rand(size, 1, 1, 3, device=device).argsort()

        def cut(pictures: torch.Tensor, scale: int) -> torch.Tensor:
            span = torch.arange(PATCH * scale, device=device)
            pixels = pictures[picture, top * scale + span[:, None, None], left * scale + span[:, None], channels]
            return pixels.permute(0, 3, 1, 2) / 255

        return cut(self.small, 1), cut(self.large, 2)


def as_cuda_graph(step: Callable[[], None]) -> Callable[[], None]:
    """The network is so small that launching its kernels one by one would take longer than running them."""
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(3):
            step()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    replay: Callable[[], None] = graph.replay
    return replay


def train(network: Network, patches: Patches, batch: int, seconds: float) -> None:
    device = patches.small.device
    on_gpu = device.type == "cuda"
    rate, last_loss = torch.zeros((), device=device), torch.zeros((), device=device)
    optimizer = torch.optim.Adam(network.parameters, rate, (0.9, 0.99), fused=True, capturable=on_gpu)

    def eager_step() -> None:
        small, large = patches.batch(batch)
        optimizer.zero_grad()
        # The mean PSNR of the patches, with a floor so that nearly flat ones do not take over.
        loss = ((network(small) - large).square().mean((1, 2, 3)) + 1e-4).log10().mean()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters, 1)
        optimizer.step()
        last_loss.copy_(loss.detach())

    step = as_cuda_graph(eager_step) if on_gpu else eager_step
    start, steps = time.monotonic(), 0
    while (progress := (time.monotonic() - start) / seconds) < 1:
        rate.fill_(LEARNING_RATE * min(progress / 0.02, 1 - progress))
        step()
        steps += 1
        if steps % 100 == 0:
            decibels = -10 * last_loss.item()  # Waiting for the GPU also keeps the schedule true to the clock.
            if steps % 5000 == 0:
                print(f"step {steps}: {decibels:.2f} dB", flush=True)
    print(f"{steps} steps of {batch} patches in {seconds:g} s")


def export(network: Network, path: Path) -> None:
    nodes: list[onnx.NodeProto] = []
    constants: list[onnx.TensorProto] = []

    def constant(values: torch.Tensor) -> str:
        constants.append(numpy_helper.from_array(values.detach().cpu().numpy(), f"constant{len(constants)}"))
        return str(constants[-1].name)

    def node(kind: str, *inputs: str, **attributes: object) -> str:
        name = f"{kind.lower()}{len(nodes)}"
        nodes.append(helper.make_node(kind, inputs, [name], name))
        nodes[-1].attribute.extend(helper.make_attribute(key, value) for key, value in attributes.items())
        return name

    def convolve(x: str, weights: torch.Tensor) -> str:
        return node("Conv", x, constant(weights), kernel_shape=[3, 3], pads=[1] * 4)

    x = convolve("input", network.differences)
    for weights, slopes in network.hidden_layers():
        x = node("PRelu", convolve(x, weights), constant(slopes[:, None, None]))
    detail = node("DepthToSpace", convolve(x, network.weights[-1]), blocksize=2, mode="CRD")
    scales = constant(torch.tensor([1.0, 1, 2, 2]))
    copies = node("Resize", "input", "", scales, coordinate_transformation_mode="asymmetric", nearest_mode="floor")
    nodes.append(helper.make_node("Add", [detail, copies], ["output"], "add"))

    source = helper.make_tensor_value_info("input", TensorProto.FLOAT, [1, 3, "height", "width"])
    result = helper.make_tensor_value_info("output", TensorProto.FLOAT, [1, 3, "out_height", "out_width"])
    graph = helper.make_graph(nodes, "upscaler-2x", [source], [result], constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnx.checker.check_model(model, full_check=True)
    onnx.save(model, path)


def psnr(found: NDArray[np.generic], right: Image.Image) -> float:
    return 10 * math.log10(255**2 / np.square(found.astype(float) - np.asarray(right)).mean())


def evaluate(path: Path) -> None:
    """Prints the RGB PSNR of 8-bit results, borders included, on the pictures kept out of training."""
    session = onnxruntime.InferenceSession(path)
    print("| Halved with | Picture | Bicubic, dB | Model, dB | Gain, dB |\n|---|---|---|---|---|")
    for downscaler, name in itertools.product(DOWNSCALERS, HELD_OUT):
        width, height = (extent // 2 for extent in sample(name).size)
        large = sample(name).crop((0, 0, 2 * width, 2 * height))
        small = large.resize((width, height), downscaler)
        (planes,) = session.run(None, {"input": np.asarray(small, np.float32).transpose(2, 0, 1)[None] / 255})
        model = psnr((planes[0].transpose(1, 2, 0) * 255).round().clip(0, 255), large)
        bicubic = psnr(np.asarray(small.resize(large.size, Image.Resampling.BICUBIC)), large)
        print(
            f"| {downscaler.name.lower()} | {Path(name).stem} | {bicubic:.2f} | {model:.2f} | {model - bicubic:+.2f} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="the ONNX file to write")
    parser.add_argument("--evaluate-only", action="store_true", help="read the file instead of training it")
    parser.add_argument("--seconds", type=float, default=75, help="how long to train")
    parser.add_argument("--pictures", type=int, default=4096, help="how many training pictures to make")
    parser.add_argument("--batch", type=int, default=48, help="patches in a step")
    arguments = parser.parse_args()
    if not arguments.evaluate_only:
        torch.manual_seed(1)
        torch.backends.cudnn.benchmark = True
        device = torch.device("cuda" if torch.cuda.device_count() else "cpu")
        patches = Patches(arguments.pictures, device)
        network = Network(device)
        train(network, patches, arguments.batch, arguments.seconds)
        export(network, arguments.model)
    evaluate(arguments.model)


if __name__ == "__main__":
    main()
