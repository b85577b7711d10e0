"""Published architectures with seeded weights give PyTorch's results on the GPU, however they were exported."""

from pathlib import Path

import numpy as np
import pytest
import torch

from architectures import DEFINITIONS, export, make
from program import decibels, inframe

VARIED = ("realplksr", "nafnet", "swinir-light", "restormer", "segformer", "convnext")
# Untrained, EfficientNet amplifies rounding: PyTorch's own fp16 is 41 dB from its fp32. So it is checked in fp32.
EXPORTS = [(name, "fixed") for name in DEFINITIONS if name != "efficientnet"]
EXPORTS += [(name, how) for name in VARIED for how in ("dynamo", "free")] + [("convnext", "dynamo free")]


def agreement(name, how, precision):
    with torch.no_grad():
        module, inputs = make(name, DEFINITIONS[name].small, "cpu")
        right = module(*inputs).numpy()
        export(module, inputs, Path("model.onnx"), dynamo="dynamo" in how, free="free" in how)
    for index, tensor in enumerate(inputs):
        np.save(f"input{index}.npy", tensor.numpy())
    given = [f"--input=input{index}=input{index}.npy" for index in range(len(inputs))]
    inframe("eval", "model.onnx", *given, "--runtime", "vulkan", "--precision", precision, "-o", "results")
    peak = np.abs(right).max()
    return decibels(np.load("results/output_0.npy") * 255 / peak, right * 255 / peak)


@pytest.mark.parametrize(("name", "how"), EXPORTS)
def test_fp16_agrees_with_pytorch(name, how):
    assert agreement(name, how, "fp16") >= 55


@pytest.mark.parametrize("name", ["efficientnet", "restormer", "swinir-light", "next-token"])
def test_fp32_agrees_with_pytorch(name):
    assert agreement(name, "fixed", "fp32") >= 90
