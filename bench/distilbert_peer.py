"""The PyTorch side of the `transformer` section: DistilBERT for question answering, with seeded weights.

Writes the model and its inputs into a folder, prints "ready", and measures once it reads a line.
"""

import argparse
import contextlib
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import DistilBertConfig, DistilBertForQuestionAnswering

from samples import decibels
from torch_models import Step
from torch_peer import LEAST_DECIBELS, compile_without_running, replayed_ms

CASED_VOCABULARY = 28996


class DistilBert(torch.nn.Module):  # type: ignore[misc]
    """Called as models/export_text_model.py calls it."""

    def __init__(self, attention: str) -> None:
        super().__init__()
        torch.manual_seed(7)
        config = DistilBertConfig(vocab_size=CASED_VOCABULARY, attn_implementation=attention)
        self.model = DistilBertForQuestionAnswering(config)
        for weight in self.parameters():
            if weight.ndim == 1:  # An exporter would drop or merge biases of 0 and scales of 1.
                weight += 0.05 * torch.randn_like(weight)
        self.eval()

    def forward(self, ids: Any, mask: Any) -> tuple[Any, Any]:
        bias = (1 - mask[:, None, None, :].to(self.model.dtype)) * -1e4
        result = self.model(input_ids=ids, attention_mask=bias)
        return result.start_logits, result.end_logits


def write_files(folder: Path, inputs: torch.Tensor) -> Any:
    """The model for any length and for this one, its inputs, and its logits in fp32, which are also returned."""
    module, arguments = DistilBert("eager"), (inputs[0], inputs[1])
    sources, results = ["input_ids", "attention_mask"], ["start_logits", "end_logits"]
    options = {"opset_version": 17, "dynamo": False, "input_names": sources, "output_names": results}
    free_axes = {name: {0: "batch", 1: "tokens"} for name in sources + results}
    for name, axes in ("any-length", free_axes), ("fixed-length", None):
        torch.onnx.export(module, arguments, folder / f"distilbert-{name}.onnx", dynamic_axes=axes, **options)
    for name, values in zip(sources, arguments, strict=True):
        np.save(folder / f"{name}.npy", values.numpy())
    logits = torch.stack(module(*arguments)).numpy()
    np.save(folder / "logits.npy", logits)
    return logits


def as_step(attention: str) -> Step:
    module = DistilBert(attention).half().cuda()
    return lambda inputs: torch.stack(module(inputs[0], inputs[1]))


def measure(folder: Path, tokens: int, compiled: bool) -> dict[str, object]:
    ids = torch.randint(CASED_VOCABULARY, (1, tokens), generator=torch.Generator().manual_seed(1))
    inputs = torch.stack([ids, (torch.arange(tokens) < tokens * 7 // 8).long()[None]])  # The last eighth is padding.
    right = write_files(folder, inputs)
    steps = {attention: as_step(attention) for attention in ("eager", "sdpa")}
    if compiled:
        steps["compiled"] = compile_without_running(steps["sdpa"], inputs)
    print("ready", file=sys.__stdout__, flush=True)
    input()

    agreement = {name: decibels(step(inputs.cuda()).float().cpu().numpy(), right) for name, step in steps.items()}
    if not min(agreement.values()) >= LEAST_DECIBELS:
        sys.exit(f"fp16 is too far from fp32: {agreement}")
    return {"variants": {name: replayed_ms(step, inputs.cuda()) for name, step in steps.items()}, "dB": agreement}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("tokens", type=int)
    parser.add_argument("--compiled", action="store_true", help="try torch.compile too")
    arguments = parser.parse_args()
    with torch.no_grad(), contextlib.redirect_stdout(sys.stderr):
        figures = measure(arguments.folder, arguments.tokens, arguments.compiled)
    print(json.dumps({"device": torch.cuda.get_device_name(), "torch": torch.__version__} | figures))


if __name__ == "__main__":
    main()
