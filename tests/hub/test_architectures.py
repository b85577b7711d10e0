"""Published architectures with seeded weights give PyTorch's results on the GPU, however they were exported."""

from pathlib import Path

import numpy as np
import pytest
import torch

from architectures import DEFINITIONS, export, make
from program import inframe
from samples import decibels

VARIED = ("span", "nafnet", "swinir-light", "restormer", "segformer", "convnext")
EXPORTS = [(name, "fixed") for name in DEFINITIONS] + [(name, how) for name in VARIED for how in ("dynamo", "free")]
EXPORTS += [("nafnet", "dynamo free"), ("convnext", "dynamo free")]


def agreement(name, how, precision):
    with torch.no_grad():
        module, inputs = make(name, DEFINITIONS[name].small, "cpu")
        right = module(*inputs).numpy()
        export(module, inputs, Path("model.onnx"), dynamo="dynamo" in how, free="free" in how)
    for index, tensor in enumerate(inputs):
        np.save(f"input{index}.npy", tensor.numpy())
    given = [f"--input=input{index}=input{index}.npy" for index in range(len(inputs))]
    inframe("eval", "model.onnx", *given, "--runtime", "vulkan", "--precision", precision, "-o", "results")
    return decibels(np.load("results/output_0.npy"), right)


@pytest.mark.parametrize(("name", "how"), EXPORTS)
def test_fp16_agrees_with_pytorch(name, how):
    assert agreement(name, how, "fp16") >= 55


@pytest.mark.parametrize("name", ["restormer", "swinir-light", "next-token"])
def test_fp32_agrees_with_pytorch(name):
    assert agreement(name, "fixed", "fp32") >= 90
